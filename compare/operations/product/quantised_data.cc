#include "ulpscope/compare/operations/product/quantised_data.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/operations/product/float_data.h"
#include "ulpscope/compare/problem/fill.h"
#include "ulpscope/reference/block_scales.h"

namespace ulpscope {
namespace {

constexpr int kRichestScale = 7, kRichestSubscale = 127;

// Its bits are clear before.
void store_code(uint8_t* block, const std::array<Piece, 2>& pieces, uint32_t code) {
  for (const Piece& p : pieces) {
    block[p.byte] |= (code & ((1U << p.bits) - 1)) << p.shift;
    code >>= p.bits;
  }
}

// The codes of a block type or of an element type, as the numbers that they stand for.
class Alphabet {
 public:
  explicit Alphabet(const Quantisation& form) : form_(form), layout_(form.block()), reader_{form} {}

  [[nodiscard]] double level(uint32_t code) const { return reader_.level(code); }
  [[nodiscard]] double zero() const {
    return layout_ != nullptr ? layout_->codes.zero : form_.constant_zero;
  }

  [[nodiscard]] uint32_t nearest(double wanted) const {
    if (layout_ != nullptr && !layout_->levels.empty()) {
      const auto distance = [&](int8_t level) { return std::abs(level - wanted); };
      return std::ranges::min_element(layout_->levels, {}, distance) - layout_->levels.begin();
    }
    if (is_float(form_.codes)) return encode(form_.codes, wanted);
    const bool has_sign = layout_ != nullptr ? layout_->codes.is_signed : is_signed(form_.codes);
    const double count = std::ldexp(1.0, int(form_.code_bits())), least = has_sign ? -count / 2 : 0;
    return uint32_t(int64_t(std::clamp(std::round(wanted), least, least + count - 1))) & mask();
  }

  // A code like this one whose level is a whole number of so many bits.
  [[nodiscard]] uint32_t narrowed(uint32_t code, size_t bits) const {
    if (is_float(form_.codes)) {
      const int most = (1 << std::min<int>(int(bits), format_of(form_.codes).precision)) - 1;
      return nearest(int(code % (2 * most + 1)) - most);
    }
    return bits == form_.code_bits() ? code : nearest(std::fmod(level(code), 1 << bits));
  }

  [[nodiscard]] uint32_t mask() const { return ~0U >> (32 - form_.code_bits()); }

 private:
  const Quantisation& form_;
  const BlockLayout* layout_;
  Quantised reader_;
};

double span_of(const Quantisation& form, const Richness& rich) {
  const Alphabet alphabet(form);
  const BlockLayout* const layout = form.block();
  double level = std::ldexp(1.0, int(rich.code_bits)) - 1;
  if (form.code_bits() <= 8) {
    level = 0;
    for (uint32_t code = 0; code <= alphabet.mask(); ++code) {
      level = std::max(level, std::abs(alphabet.level(alphabet.narrowed(code, rich.code_bits))));
    }
  }
  const bool has_minimum = layout != nullptr && block_scales(form.codes).has_minimum();
  const double second = form.zero     ? std::ldexp(1.0, int(rich.code_bits))
                        : has_minimum ? (layout->has("m") ? level / 2 : 1)
                                      : std::abs(alphabet.zero());
  return rich.scale * rich.subscale * (level + second);
}

// Each value depends on its line and its place along k alone.
class Maker {
 public:
  Maker(const Recipe& recipe, size_t side)
      : form_(*recipe.quantisation(side)),
        alphabet_(form_),
        floats_(is_integer(form_.values()) ? std::nullopt : std::optional(FloatData(recipe))),
        data_(recipe.data),
        side_(side),
        k_(recipe.sizes[2]),
        span_(form_.block() != nullptr ? form_.unit() : form_.group_size(k_)),
        random_(Random(recipe.seed)[7 + side]),
        is_exact_(data_ == Data::exact && floats_),
        is_hot_(data_ == (side == 0 ? Data::onehot_a : Data::onehot_b) ||
                (data_ == Data::scalars && side == 0)),
        format_(format_of(form_.block() != nullptr ? form_.codes : form_.scale_type())),
        typical_(binade(form_.largest_multiple() / (form_.has_offset() ? 4 : 2))) {
    if (is_exact_) rich_ = floats_->richness(side);
    // The top of an 8-bit float's range is far from its usual values.
    if (is_float(form_.codes)) typical_ = binade(format_of(form_.codes).max / 8);
    for (uint32_t code = 0; !form_.zero && form_.code_bits() <= 8 && code <= alphabet_.mask();
         ++code) {
      table_.push_back(suited(code, alphabet_.zero()));
    }
    for (size_t i = 0; form_.block() != nullptr && i < span_; ++i) {
      pieces_.push_back(form_.block()->codes.pieces(i));
    }
  }

  // Any run of as many lines as there are codes has each code at each place. `zero` is the group's.
  void fill_codes(uint32_t line, uint32_t first, double zero, std::span<uint32_t> codes) const {
    const Random random = random_[0][uint64_t{line} >> form_.code_bits()];
    const uint32_t mask = alphabet_.mask();
    for (uint32_t i = 0; i < codes.size(); ++i) {
      const uint32_t bits = random[first + i].bits();
      codes[i] = (line * (bits >> 16 | 1) + bits) & mask;
    }
    if (is_hot_) {
      std::ranges::fill(codes, alphabet_.nearest(zero));
      if (hot(line) - first < codes.size()) codes[hot(line) - first] = alphabet_.nearest(zero + 1);
    } else if (!table_.empty() || is_exact_ || needs_zero() || is_float(form_.codes)) {
      for (uint32_t& code : codes) code = table_.empty() ? suited(code, zero) : table_[code];
    }
  }

  // Of a block, or of a group that stands alone. `second` is for the minimum.
  [[nodiscard]] double scale(uint32_t line, uint32_t number, bool second = false) const {
    const Random random = random_[1 + uint32_t{second}][line][number];
    const double sign = data_ == Data::positive ? 1 : random.sign();
    const double size = floats_->line_scale(side_, line);
    if (is_exact_) return sign * random.between(1, rich_.scale) * size;
    if (is_hot_) return !second && number == hot(line) / span_ ? sign : 0;
    if (data_ == Data::addend ? side_ == 0 : data_ == Data::scalars && line % 2 != 0) return 0;
    if (data_ == Data::subnormal && (line + k_ / span_) % 2 == 0) {
      return sign * random.fraction() * format_.min_normal();
    }
    const uint32_t kind = data_ == Data::special ? (line + random_[k_].bits()) % 8 : 7;
    if (kind == 0 && (random.bits() & 2) != 0) return 0 * sign;
    if (kind % 2 == 1 && kind != 7 && format_.has_specials && number == hot(line) / span_) {
      return kind == 1 ? NAN : sign * kInfinity;
    }
    return sign * (1 + 0.95 * random.fraction()) *
           std::clamp(size / typical_, format_.min_normal(), binade(format_.max) / 16);
  }

  [[nodiscard]] uint32_t zero(uint32_t line, uint32_t group) const {
    const Random random = random_[3][line][group];
    const Type type = *form_.zero;
    const size_t bits = std::min(is_exact_ ? rich_.code_bits : form_.code_bits(), bit_width(type));
    const bool has_sign = is_signed(form_.codes) && is_signed(type);
    const size_t size_bits =
        bits - size_t{is_signed(type) && (has_sign || bits == bit_width(type))};
    const double size =
        std::ldexp(random.fraction(), int(size_bits) - int{data_ == Data::positive});
    const bool is_whole = is_integer(type) || is_exact_ || is_hot_;
    return encode(type, (has_sign ? random.sign() : 1) * (is_whole ? std::floor(size) : size));
  }

  [[nodiscard]] double zero_at(uint32_t line, uint32_t t) const {
    return form_.zero && needs_zero() ? decode(*form_.zero, zero(line, t / span_))
                                      : form_.constant_zero;
  }

  void fill_block(uint32_t line, uint32_t number, uint8_t* block) const {
    const BlockScales& fields = block_scales(form_.codes);
    const BlockLayout& layout = fields.layout;
    std::fill_n(block, fields.bytes, 0);
    const double d = scale(line, number);
    if (fields.d != fields.bytes) {
      store_word<uint16_t>(block + fields.d, 0, encode(Type::f16, d));
    } else {
      // It has no sign and no zero, so there the codes are cleared.
      block[0] = d == 0 ? 0 : uint8_t(std::clamp(std::ilogb(d), -128, 126) + 128);
      if (d == 0) return;
    }
    if (fields.has_minimum()) {
      // An m is added and a dmin taken off. Either is about as large as the other part.
      const double turn = data_ == Data::positive && layout.has("dmin") ? -1 : 1;
      const double size = layout.has("m") || !is_exact_ ? alphabet_.mask() / 2 : 1;
      store_word<uint16_t>(block + fields.m, 0,
                           encode(Type::f16, turn * size * scale(line, number, true)));
    }
    const size_t count =
        layout.subscales.bits() == 0 ? 0 : layout.groups() * (fields.has_minimum() ? 2 : 1);
    for (uint32_t i = 0; i < count; ++i) {
      store_code(block, layout.subscales.pieces(i),
                 subscale(layout.subscales, random_[4][line][number][i]));
    }
    uint32_t codes[kRun];
    fill_codes(line, number * span_, layout.codes.zero, {codes, span_});
    for (uint32_t i = 0; i < span_; ++i) store_code(block, pieces_[i], codes[i]);
  }

 private:
  [[nodiscard]] bool needs_zero() const {
    return is_hot_ || data_ == Data::cancelling || data_ == Data::positive;
  }
  [[nodiscard]] uint32_t hot(uint32_t line) const { return hot_position(random_[5], line, k_); }

  // What this kind of data makes of a code that was drawn evenly.
  [[nodiscard]] uint32_t suited(uint32_t code, double zero) const {
    if (is_exact_) return alphabet_.narrowed(code, rich_.code_bits);
    if (data_ == Data::cancelling && form_.has_offset()) {
      return alphabet_.nearest(zero + int(code % 5) - 2);
    }
    if (is_float(form_.codes) && !std::isfinite(alphabet_.level(code))) return alphabet_.nearest(1);
    if (data_ != Data::positive) return code;
    return alphabet_.nearest(zero + std::abs(alphabet_.level(code) - zero));
  }

  [[nodiscard]] uint32_t subscale(const Codes& codes, Random random) const {
    const uint32_t mask = (1U << codes.bits()) - 1, any = random.bits() & mask;
    int value = is_hot_ ? 1 : codes.level(any) - codes.zero;
    // A zero would hide its group's terms.
    if (is_exact_ && (value == 0 || std::abs(value) > rich_.subscale)) {
      value = (value < 0 ? -1 : 1) * (1 + std::abs(value) % rich_.subscale);
    }
    if (data_ == Data::positive && value < 0) value = -1 - value;
    return uint32_t(value + codes.zero) & mask;
  }

  const Quantisation& form_;
  Alphabet alphabet_;
  std::optional<FloatData> floats_;  // Integer products have no scales.
  Data data_;
  size_t side_;
  uint32_t k_, span_;  // Elements that share a stored scale.
  Random random_;
  bool is_exact_, is_hot_;
  Format format_;
  double typical_;
  Richness rich_;
  std::vector<uint32_t> table_;               // Of `suited`, where all groups have one zero.
  std::vector<std::array<Piece, 2>> pieces_;  // Of each code of a block.
};

Tensor make_blocks(const Maker& maker, const Quantisation& form, const Shape& values,
                   bool is_k_last, pthreadpool_t pool) {
  Shape shape = values;
  if (!is_k_last) std::swap(shape.rbegin()[0], shape.rbegin()[1]);
  const size_t blocks = shape.back() / form.unit(), bytes = form.block()->bytes();
  shape.back() = blocks * bytes;
  const Tensor tensor = make_tensor(form.codes, shape);
  parallel_for(pool, tensor.count() / bytes, (1 << 15) / form.unit(),
               [&](size_t begin, size_t end) {
                 for (size_t i = begin; i < end; ++i) {
                   const auto [line, number] = position_of(tensor, true, i / blocks, i % blocks);
                   maker.fill_block(line, number, &tensor.as<uint8_t>()[i * bytes]);
                 }
               });
  return along_k(from_blocks(tensor, form.codes), is_k_last);
}

Tensor make_groups(const Maker& maker, const Quantisation& form, const Shape& shape, bool is_k_last,
                   pthreadpool_t pool) {
  const size_t axis = shape.size() - (is_k_last ? 1 : 2), size = form.group_size(shape[axis]);
  Shape of_groups = shape;
  of_groups[axis] = ceil_div(shape[axis], size);
  const auto made = [&](std::optional<Type> type, const Shape& own, auto bits_at) {
    Tensor tensor = type ? make_tensor(*type, own) : Tensor();
    if (!type) return tensor;
    fill_bits(tensor, pool, [&](uint32_t tensor_row, uint32_t tensor_col, size_t) {
      const auto [row, col] = position_of(tensor, is_k_last, tensor_row, tensor_col);
      return is_k_last ? bits_at(row, col) : bits_at(col, row);
    });
    return tensor;
  };
  const Tensor codes = make_tensor(form.codes, shape);
  for_each_run(codes, pool,
               [&](uint32_t tensor_row, uint32_t tensor_col, size_t index, size_t count) {
                 const auto [row, col] = position_of(codes, is_k_last, tensor_row, tensor_col);
                 uint32_t run[kRun];
                 for (uint32_t i = 0, length = 1; i < count; i += length) {
                   const uint32_t line = is_k_last ? row : col + i, t = is_k_last ? col + i : row;
                   if (is_k_last) length = uint32_t(std::min(count - i, size - t % size));
                   maker.fill_codes(line, t, maker.zero_at(line, t), {run + i, length});
                 }
                 store_run(codes, index, {run, count});
               });
  const Tensor scales = made(form.scale, of_groups, [&](uint32_t line, uint32_t group) {
    return encode(*form.scale, maker.scale(line, group));
  });
  const Tensor zeros = made(form.zero, of_groups,
                            [&](uint32_t line, uint32_t group) { return maker.zero(line, group); });
  return from_groups(codes, {scales, zeros, form.constant_zero, form.group}, is_k_last);
}

}  // namespace

Richness richness_within(const Quantisation& form, double wanted, double most) {
  const BlockLayout* const layout = form.block();
  const size_t subscale_bits = layout != nullptr ? layout->subscales.bits() : 0;
  Richness rich{form.code_bits(), std::clamp((1 << subscale_bits) - 1, 1, kRichestSubscale),
                layout != nullptr || form.scale ? kRichestScale : 1};
  while ((rich.span = span_of(form, rich)) > wanted) {
    if (rich.scale > 3 || (rich.scale > 2 && rich.subscale <= 3)) {
      rich.scale = rich.scale > 3 ? 3 : 2;
    } else if (rich.subscale > 3) {
      rich.subscale /= 2;
    } else if (rich.span > most && rich.code_bits > 1) {
      --rich.code_bits;
    } else {
      break;
    }
  }
  return rich;
}

Tensor quantised_factor(const Recipe& recipe, size_t side, pthreadpool_t pool) {
  const Quantisation& form = *recipe.quantisation(side);
  return (form.block() != nullptr ? make_blocks : make_groups)(
      Maker(recipe, side), form, tensor_shape(recipe, side), has_k_last(recipe.op, side), pool);
}

}  // namespace ulpscope
