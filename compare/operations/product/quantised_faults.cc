// The faults of quantised factors and of 8-bit arithmetic. Each misreading decodes a line anew.
#include <cmath>
#include <map>

#include "ulpscope/compare/operations/product/inquiry.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

// One witness's line of a factor, as a kernel reads it.
struct LineRead {
  size_t line;
  std::span<const double> partners;  // The other factor's values.
  std::vector<uint32_t> codes;
  // Of each group: its scales, the sum of partner * level, and that of the partners.
  std::vector<Scales> scales;
  std::vector<double> products, plain;
};

// What a faulty kernel makes of a line: the sum of its terms.
using Misreading = std::function<double(const LineRead&)>;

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
    // Where a line has one group that counts, misreading a scale is like losing it.
    const std::vector<Scales>& first = read(inquiry_.witnesses[0]).scales;
    const auto zeros = size_t(std::ranges::count(first, 0.0, &Scales::scale));
    if (first.size() > 1 && zeros + 1 >= first.size()) return {};
    for (const auto family :
         {&FactorInquiry::codes, &FactorInquiry::offsets, &FactorInquiry::own_scales,
          &FactorInquiry::borrowed_scales, &FactorInquiry::lost_blocks, &FactorInquiry::one_code}) {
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

  // Most faults are ruled out by the first witness, so the others are read only if it comes to
  // them.
  [[nodiscard]] const LineRead& read(const Witness& w) const {
    const auto [place, is_new] = reads_.try_emplace(&w);
    LineRead& own = place->second;
    if (!is_new) return own;
    const Sources sources = sources_of(inquiry_.product, w.row);
    own.line = side_ == 0 ? sources.a_row : sources.b_matrix * inquiry_.product.b.cols + w.col;
    own.partners = side_ == 0 ? w.terms.b : w.terms.a;
    for (size_t t = 0; t < own_.k; ++t) {
      if (t % size_ == 0) {
        own.scales.push_back(own_.scales_of(own.line, t / size_));
        own.products.push_back(0);
        own.plain.push_back(0);
      }
      own.products.back() +=
          own.partners[t] * own_.level(own.codes.emplace_back(own_.code(own.line, t)));
      own.plain.back() += own.partners[t];
    }
    return own;
  }

  [[nodiscard]] KnownFault fault(Cause cause, bool applies, Misreading sum) const {
    cause.names.insert(cause.names.begin(), name_);
    return {std::move(cause), applies, [this, sum = std::move(sum)](const Witness& w) {
              return w.terms.alpha * sum(read(w)) + w.addend();
            }};
  }

  template <class Level>
  [[nodiscard]] Misreading with_level(Level level) const {
    return [this, level](const LineRead& own) {
      double sum = 0;
      for (size_t t = 0; t < own_.k; ++t) {
        sum += own.partners[t] * own.scales[t / size_](level(own.codes, t));
      }
      return sum;
    };
  }

  template <class Change>
  [[nodiscard]] static Misreading with_scales(Change change) {
    return [change](const LineRead& own) {
      double sum = 0;
      for (size_t group = 0; group < own.scales.size(); ++group) {
        Scales scales = own.scales[group];
        change(scales, own.line, group);
        sum += scales.scale * own.products[group] + scales(0) * own.plain[group];
      }
      return sum;
    };
  }

  // The low four bits of each code come from another place.
  template <class Source>
  [[nodiscard]] Misreading with_nibbles(Source source) const {
    return with_level([this, source](std::span<const uint32_t> codes, size_t t) {
      const size_t from = source(t);
      return from >= codes.size() ? NAN : own_.level((codes[t] & ~15U) | (codes[from] & 15));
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
         fault({Fault::bits_reversed},
               layout_ != nullptr ? width == 1 || layout_->codes.high.bits == 1 : bits == 1,
               with_level([=, this](std::span<const uint32_t> codes, size_t t) {
                 const uint32_t top = 1U << (bits - 1);
                 return (t ^ 7) >= codes.size()
                            ? NAN
                            : own_.level((codes[t] & ~top) | (codes[t ^ 7] & top));
               })),
         fault({Fault::high_bits_lost, {bits == low_bits + 2 ? "bits" : "bit"}},
               bits > 1 && bits <= 8,
               with_level([=, this](std::span<const uint32_t> codes, size_t t) {
                 return own_.level(codes[t] & ((1U << std::min(low_bits, bits - 1)) - 1));
               })),
         fault({Fault::sign_misread, {has_sign ? "unsigned" : "signed", "codes"}},
               is_plain && bits < 32, with_level([=](std::span<const uint32_t> codes, size_t t) {
                 const double code = codes[t];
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

  // What a block stores is changed, and its subscales follow.
  template <class Change>
  [[nodiscard]] Misreading with_stored(Change change) const {
    return with_scales([=, this](Scales& own, size_t line, size_t group) {
      const Scales stored = own_.stored_scales(line, group);
      for (const auto member : {&Scales::scale, &Scales::minimum}) {
        if (stored.*member != 0) {
          own.*member = own.*member / stored.*member * change(stored.*member);
        }
      }
    });
  }

  [[nodiscard]] Cause own_scales() const {
    if (own_.form.values() != Type::f32) return {};
    const double normal = format_of(own_.form.scale_type()).min_normal();
    const auto cut = [&](Type type, bool truncate) {
      const int bits = format_of(type).precision;
      return fault({Fault::scales_cut, {}, bits}, true,
                   with_stored([=](double x) { return round_bits(x, bits, truncate); }));
    };
    return inquiry_.first_of(
        {fault({Fault::scale_sign_lost}, true, with_stored([](double x) { return std::abs(x); })),
         fault({Fault::scales_flushed}, true,
               with_stored([=](double x) { return std::abs(x) < normal ? 0 : x; })),
         fault({Fault::sign_misread, {"unsigned", "subscales"}},
               layout_ != nullptr && layout_->subscales.is_signed,
               with_scales([this](Scales& own, size_t line, size_t group) {
                 const double stored = own_.stored_scales(line, group).scale;
                 if (own.scale * stored < 0) own.scale += 256 * stored;
               })),
         cut(Type::f16, false), cut(Type::f16, true), cut(Type::bf16, false),
         cut(Type::bf16, true)});
  }

  // The first witness says what a code would have to stand for, and the others must agree.
  [[nodiscard]] Cause one_code() const {
    if (own_.form.code_bits() > 8 || !inquiry_.several) return {};
    const auto weights = [&](const Witness& w) {
      const LineRead& own = read(w);
      std::array<double, 256> sums = {};
      for (size_t t = 0; t < own_.k; ++t) {
        sums[own.codes[t]] += w.terms.alpha * own.partners[t] * own.scales[t / size_].scale;
      }
      return sums;
    };
    const Witness& first = inquiry_.witnesses[0];
    const std::array<double, 256> known = weights(first), next = weights(inquiry_.witnesses[1]);
    for (uint32_t code = 0; code < known.size(); ++code) {
      const double change = (first.got_sum - first.expected) / known[code];
      const auto predict = [&](const Witness& w) {
        return w.expected + change * (&w == &first       ? known
                                      : &w == &first + 1 ? next
                                                         : weights(w))[code];
      };
      if (Cause found = inquiry_.first_of(
              {{{Fault::code_misread, {name_}, 0, own_.level(code), own_.level(code) + change},
                known[code] != 0,
                predict}})) {
        return found;
      }
    }
    return {};
  }

  // A group takes these members from another group's scales. `whole` moves only what a block
  // stores.
  template <class Source>
  [[nodiscard]] Misreading borrowed(std::span<double Scales::*const> members, bool whole,
                                    Source source) const {
    return with_scales([=, this](Scales& own, size_t line, size_t group) {
      const size_t groups = own_.groups(), number = source(line * groups + group);
      const auto at = [&](auto getter, size_t i) {
        return i < lines_ * groups ? (own_.*getter)(i / groups, i % groups) : kOutside;
      };
      const Scales other = at(whole ? &Quantised::stored_scales : &Quantised::scales_of, number);
      const Scales stored = at(&Quantised::stored_scales, line * groups + group);
      for (const auto member : members) {
        own.*member = whole && stored.*member != 0 ? own.*member / stored.*member * other.*member
                                                   : other.*member;
      }
    });
  }

  [[nodiscard]] Cause borrowed_scales() const {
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
      if (members.size() == 1 && members[0] != &Scales::scale && !own_.form.has_offset()) continue;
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
               fault({Fault::transposed_scales, {what}}, in_block == 1 && groups > 1,
                     borrowed(members, true,
                              [=, this](size_t i) { return i % groups * lines_ + i / groups; })),
               fault({Fault::transposed_scales, {what}}, in_block == 1 && groups > 1,
                     borrowed(members, true,
                              [=, this](size_t i) { return i % lines_ * groups + i / lines_; })),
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
      if (size >= k || inquiry_.chance_of_a_fit() * double(ceil_div(k, size)) > 0.05) continue;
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
  mutable std::map<const Witness*, LineRead> reads_;
};

// As x86's pmaddubsw does. The codes' own products are the first terms of `parts`.
double with_saturated_pairs(const Witness& w, const Terms& parts) {
  const size_t k = w.terms.size();
  double change = 0;
  for (size_t t = 0; t + 1 < k; t += 2) {
    const double pair = parts.a[t] * parts.b[t] + parts.a[t + 1] * parts.b[t + 1];
    change += std::clamp(pair, -32768.0, 32767.0) - pair;
  }
  return w.expected + parts.alpha * change;
}

// Where both factors have zeros, those products are the last quarter of `parts`.
double without_both_zeros(const Witness& w, const Terms& parts) {
  double sum = w.expected;
  for (size_t t = 3 * w.terms.size(); t < parts.size(); ++t) sum -= parts.term(t);
  return sum;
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
  // Of a hundred misreadings, one would fit a few loosely bounded outputs by chance.
  const bool can_tell = inquiry.witnesses.size() > 1 && inquiry.chance_of_a_fit() < 1e-4;
  for (const size_t side : {1, 0}) {
    const bool has_codes = inquiry.problem.operands.tensors[side].quantised ||
                           (is_integer(types[side]) && bit_width(types[side]) <= 8);
    if (Cause found = can_tell && has_codes ? FactorInquiry(inquiry, side).cause() : Cause{}) {
      return found;
    }
  }
  return inquiry.first_of(
      {{{Fault::pairs_saturate},
        is_integer(product.a.type) && inquiry.dense,
        [&](auto& w) { return with_saturated_pairs(w, parts_of(product, w.row, w.col)); }},
       {{Fault::zeros_product_lost},
        product.a.window && product.b.window,
        [&](auto& w) { return without_both_zeros(w, parts_of(product, w.row, w.col)); }},
       {{Fault::never_promoted, {}, kF22.precision},
        are_8_bit_floats(types[0], types[1]) && inquiry.several && is_never_promoted(inquiry)}});
}

}  // namespace ulpscope
