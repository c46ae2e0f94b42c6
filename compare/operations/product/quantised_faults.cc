// The faults of quantised factors and of 8-bit arithmetic. Each misreading decodes a line anew.
#include <cmath>

#include "ulpscope/compare/operations/product/inquiry.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

// A factor's value at place `t` of a line, as a faulty kernel would have it.
using Misreading = std::function<double(size_t line, size_t t)>;

// A neighbour past the end of a buffer is poison.
constexpr Scales kOutside = {NAN, NAN, NAN};

class FactorInquiry {
 public:
  FactorInquiry(const Inquiry& inquiry, size_t side)
      : inquiry_(inquiry),
        side_(side),
        name_(inquiry.problem.operands.op->operands[side]),
        own_(own_or_plain(inquiry, side)),
        layout_(own_.form.block()),
        size_(own_.group_size()),
        lines_(inquiry.problem.operands.tensors[side].count() / own_.k) {}

  [[nodiscard]] Cause cause() const {
    for (const auto family : {&FactorInquiry::codes, &FactorInquiry::offsets,
                              &FactorInquiry::scales, &FactorInquiry::lost_blocks}) {
      if (Cause found = (this->*family)()) return found;
    }
    return {};
  }

 private:
  // Plain integers are codes too, with one group and no scale.
  static Quantised own_or_plain(const Inquiry& inquiry, size_t side) {
    const Operands& operands = inquiry.problem.operands;
    const Tensor& tensor = operands.tensors[side];
    if (tensor.quantised) return *tensor.quantised;
    return {{tensor.type},
            tensor,
            {},
            {},
            has_k_last(operands.op, side),
            inquiry.product.a.cols,
            inquiry.product.b.cols};
  }

  [[nodiscard]] KnownFault fault(Cause cause, bool applies, Misreading value) const {
    cause.names.insert(cause.names.begin(), name_);
    return {std::move(cause), applies, [this, value = std::move(value)](const Witness& w) {
              const Sources sources = sources_of(inquiry_.product, w.row);
              const size_t line =
                  side_ == 0 ? sources.a_row : sources.b_matrix * inquiry_.product.b.cols + w.col;
              Terms terms = w.terms;
              for (size_t t = 0; t < terms.size(); ++t)
                (side_ == 0 ? terms.a : terms.b)[t] = value(line, t);
              return sum_of(terms);
            }};
  }

  template <class Level>
  [[nodiscard]] Misreading with_level(Level level) const {
    return [this, level](size_t line, size_t t) {
      return own_.scales_of(line, t / size_)(level(line, t));
    };
  }

  template <class Change>
  [[nodiscard]] Misreading with_scales(Change change) const {
    return [this, change](size_t line, size_t t) {
      Scales scales = own_.scales_of(line, t / size_);
      change(scales, line, t / size_);
      return scales(own_.level(own_.code(line, t)));
    };
  }

  // The low four bits of each code come from another place.
  template <class Source>
  [[nodiscard]] Misreading with_nibbles(Source source) const {
    return with_level([this, source](size_t line, size_t t) {
      const size_t from = source(t);
      return from >= own_.k
                 ? NAN
                 : own_.level((own_.code(line, t) & ~15U) | (own_.code(line, from) & 15));
    });
  }

  [[nodiscard]] Cause codes() const {
    const size_t bits = own_.form.code_bits();
    const size_t low_bits = layout_ != nullptr ? layout_->codes.low.bits : bits;
    const size_t width = layout_ != nullptr ? layout_->codes.low.width : 1;
    const size_t half = size_ / 2;
    const bool is_plain =
        layout_ != nullptr ? layout_->levels.empty() : is_integer(own_.form.codes);
    const bool has_sign = own_.level(1U << (bits - 1)) < 0;
    const double range = std::ldexp(1.0, int(bits));
    return inquiry_.first_of(
        {fault({Fault::nibbles_swapped}, low_bits == 4,
               with_nibbles([=](size_t t) { return t ^ width; })),
         fault({Fault::nibbles_paired}, low_bits == 4 && width > 1, with_nibbles([=](size_t t) {
                 const size_t i = t % (2 * width);
                 return t - i + i / 2 + i % 2 * width;
               })),
         fault({.fault = Fault::nibbles_split, .x = double(half)},
               low_bits == 4 && width == 1 && half > 1, with_nibbles([=](size_t t) {
                 const size_t i = t % (2 * half);
                 return t - i + i % half * 2 + i / half;
               })),
         fault({Fault::high_bits_lost, {bits == low_bits + 2 ? "bits" : "bit"}},
               bits > 1 && bits <= 8, with_level([=, this](size_t line, size_t t) {
                 return own_.level(own_.code(line, t) & ((1U << std::min(low_bits, bits - 1)) - 1));
               })),
         fault({Fault::sign_misread, {has_sign ? "unsigned" : "signed"}}, is_plain && bits < 32,
               with_level([=, this](size_t line, size_t t) {
                 const double code = own_.code(line, t);
                 return has_sign || code < range / 2 ? code : code - range;
               }))});
  }

  [[nodiscard]] Cause offsets() const {
    if (!own_.form.has_offset()) return {};
    const auto zero_off = [&](int by) {
      return fault({.fault = Fault::zero_off, .x = double(by)}, true,
                   with_scales([=](Scales& s, size_t, size_t) { s.zero += by; }));
    };
    return inquiry_.first_of(
        {fault({Fault::zero_lost}, true,
               with_scales([](Scales& s, size_t, size_t) { s.zero = 0; })),
         fault({Fault::minimum_lost}, true,
               with_scales([](Scales& s, size_t, size_t) { s.minimum = 0; })),
         fault({Fault::minimum_negated}, true,
               with_scales([](Scales& s, size_t, size_t) { s.minimum *= -1; })),
         zero_off(1), zero_off(-1)});
  }

  // A group takes these members from another group's scales. `whole` moves only what a block
  // stores.
  template <class Source>
  [[nodiscard]] Misreading borrowed(std::span<double Scales::*const> members, bool whole,
                                    Source source) const {
    return with_scales([=, this](Scales& own, size_t line, size_t group) {
      const size_t groups = own_.groups(), number = source(line * groups + group);
      const auto at = [&](auto read, size_t i) {
        return i < lines_ * groups ? (own_.*read)(i / groups, i % groups) : kOutside;
      };
      const Scales other = at(whole ? &Quantised::stored_scales : &Quantised::scales_of, number);
      const Scales stored = at(&Quantised::stored_scales, line * groups + group);
      for (const auto member : members) {
        own.*member = whole && stored.*member != 0 ? own.*member / stored.*member * other.*member
                                                   : other.*member;
      }
    });
  }

  [[nodiscard]] Cause scales() const {
    if (!inquiry_.problem.operands.tensors[side_].quantised) return {};
    static constexpr double Scales::*kMembers[] = {&Scales::scale, &Scales::minimum, &Scales::zero};
    const std::span<double Scales::*const> all = kMembers;
    const size_t groups = own_.groups(), in_block = layout_ != nullptr ? layout_->groups() : 1;
    const std::string unit = layout_ != nullptr ? "block" : "group";
    for (const auto& [members, what] : {std::pair{all.first(1), "scale"},
                                        {all.subspan(1, 1), "minimum"},
                                        {all.last(1), "zero"},
                                        {all, "scale"}}) {
      const auto neighbour = [&, members = members, what = what](std::string which, bool whole,
                                                                 auto source) {
        return fault({Fault::neighbours_scale, {what, std::move(which)}}, whole || in_block > 1,
                     borrowed(members, whole, source));
      };
      // At a line's end, a kernel may go on, stop, or come round.
      const auto next = [=](size_t step, size_t count, bool wraps) {
        return [=](size_t i) {
          return i % count + step < count ? i + step : wraps ? i + step - count : i;
        };
      };
      const auto previous = [=](size_t step, size_t count) {
        return [=](size_t i) { return i % count >= step ? i - step : i; };
      };
      if (Cause found = inquiry_.first_of(
              {fault({Fault::first_scale, {what, "line"}}, groups > in_block,
                     borrowed(members, true, [=](size_t i) { return i - i % groups; })),
               fault({Fault::first_scale, {what, "block"}}, in_block > 1,
                     borrowed(members, false, [=](size_t i) { return i - i % in_block; })),
               neighbour("next " + unit, true, [=](size_t i) { return i + in_block; }),
               neighbour("next " + unit, true, next(in_block, groups, false)),
               neighbour("next " + unit, true, next(in_block, groups, true)),
               neighbour("previous " + unit, true, [=](size_t i) { return i - in_block; }),
               neighbour("previous " + unit, true, previous(in_block, groups)),
               neighbour("first " + unit + " of its pair", true,
                         [=](size_t i) { return i - i % groups / in_block % 2 * in_block; }),
               neighbour("other " + unit + " of its pair", true,
                         [=](size_t i) {
                           return i % groups / in_block % 2 == 0 ? i + in_block : i - in_block;
                         }),
               neighbour("next sub-block", false, next(1, in_block, true)),
               neighbour("next sub-block", false, next(1, in_block, false)),
               neighbour("previous sub-block", false, previous(1, in_block)),
               neighbour("first sub-block of its pair", false,
                         [](size_t i) { return i & ~size_t{1}; }),
               neighbour("other sub-block of its pair", false, [](size_t i) { return i ^ 1; }),
               neighbour("next line", true, [=](size_t i) { return i + groups; }),
               neighbour("previous line", true, previous(groups, lines_ * groups)),
               neighbour("first line", true, [=](size_t i) { return i % groups; })})) {
        return found;
      }
    }
    return {};
  }

  [[nodiscard]] Cause lost_blocks() const {
    const size_t k = own_.k, block = std::max(own_.form.unit(), size_);
    for (const size_t size : {block, size_}) {
      // Among enough blocks, one would fit a few outputs by chance.
      if (size >= k || inquiry_.chance_of_a_fit() * double(k / size) > 0.05) continue;
      for (size_t first = 0; first < k; first += size) {
        const size_t end = std::min(first + size, k);
        const std::string what = layout_ == nullptr ? "group"
                                 : size == block    ? "block"
                                                    : "sub-block";
        const auto without = [&](const Witness& w) {
          double sum = w.expected;
          for (size_t t = first; t < end; ++t) sum -= w.terms.term(t);
          return sum;
        };
        if (Cause found = inquiry_.first_of(
                {{{Fault::block_lost, {what, name_}, 0, double(first), double(end - 1)},
                  true,
                  without}})) {
          return found;
        }
      }
    }
    return {};
  }

  const Inquiry& inquiry_;
  size_t side_;
  std::string name_;
  Quantised own_;
  const BlockLayout* layout_;
  size_t size_, lines_;
};

// As x86's pmaddubsw does.
double with_saturated_pairs(const Witness& w) {
  const Terms& terms = w.terms;
  double sum = 0;
  for (size_t t = 0; t < terms.size(); t += 2) {
    const double second = t + 1 < terms.size() ? terms.a[t + 1] * terms.b[t + 1] : 0;
    sum += std::clamp(terms.a[t] * terms.b[t] + second, -32768.0, 32767.0);
  }
  return terms.alpha * sum + terms.addend();
}

// Scales move the binades, so the model need only be near.
bool is_never_promoted(const Inquiry& inquiry) {
  return inquiry.product.a.cols > kFp8Terms && inquiry.all([](const Witness& w) {
    const double share = (w.got_sum - w.expected) / (sum_in_f22(w.terms) - w.expected);
    return share > 0.5 && share < 2;
  });
}

}  // namespace

Cause quantised_fault(const Inquiry& inquiry) {
  const Product& product = inquiry.product;
  const Type types[] = {stored_type(product.a), stored_type(product.b)};
  for (const size_t side : {1, 0}) {
    const bool has_codes = inquiry.problem.operands.tensors[side].quantised ||
                           (is_integer(types[side]) && bit_width(types[side]) <= 8);
    if (Cause found = has_codes ? FactorInquiry(inquiry, side).cause() : Cause{}) return found;
  }
  return inquiry.first_of(
      {{{Fault::pairs_saturate}, is_integer(product.a.type) && inquiry.dense, with_saturated_pairs},
       {{Fault::never_promoted, {}, kF22.precision},
        are_8_bit_floats(types[0], types[1]) && inquiry.several && is_never_promoted(inquiry)}});
}

}  // namespace ulpscope
