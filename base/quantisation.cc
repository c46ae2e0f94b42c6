#include "ulpscope/base/quantisation.h"

#include <fmt/format.h>

#include <cmath>

#include "ulpscope/base/error.h"

namespace ulpscope {
namespace {

double largest_of(Type type) {
  if (is_float(type)) return format_of(type).max;
  return std::ldexp(1.0, int(bit_width(type)) - int{is_signed(type)}) - (is_signed(type) ? 0 : 1);
}

}  // namespace

double Quantisation::bytes(size_t k) const {
  if (block() != nullptr) return double(k) / double(unit()) * double(block()->bytes());
  const size_t shared = (scale ? bit_width(*scale) : 0) + (zero ? bit_width(*zero) : 0);
  return double(k * bit_width(codes) + ceil_div(k, group_size(k)) * shared) / 8;
}

bool Quantisation::has_offset() const {
  const BlockLayout* const layout = block();
  if (layout == nullptr) return zero || constant_zero != 0;
  return layout->codes.zero != 0 || layout->has("m") || layout->has("dmin");
}

double Quantisation::largest_multiple() const {
  const BlockLayout* const layout = block();
  if (layout == nullptr) {
    const double most = largest_of(codes);
    return most + (!zero ? std::abs(constant_zero) : is_float(*zero) ? most : largest_of(*zero));
  }
  int level = 0, subscale = 1;
  for (uint32_t code = 0; code >> code_bits() == 0; ++code) {
    level = std::max(level, std::abs(layout->level(code)));
  }
  const Codes& subscales = layout->subscales;
  for (uint32_t code = 0; code >> subscales.bits() == 0; ++code) {
    subscale = std::max(subscale, std::abs(subscales.level(code) - subscales.zero));
  }
  return subscale * (level + layout->codes.zero + int{layout->has("m") || layout->has("dmin")});
}

void require_valid(const Quantisation& form) {
  const std::string_view codes = name(form.codes);
  if (form.block() != nullptr) {
    if (form == Quantisation{form.codes}) return;
    throw Error(
        fmt::format("{} has its scales in its blocks: give no group, scale or zero", codes));
  }
  if (is_float(form.codes) && bit_width(form.codes) > 8) {
    throw Error(
        fmt::format("only integers and 8-bit floats take a scale or a zero, not {}", codes));
  }
  if (!form.scale && !form.has_offset()) throw Error("a group needs a scale or a zero");
  if (form.scale && (!is_float(*form.scale) || form.scale == Type::f64)) {
    throw Error(fmt::format("a scale is a float of up to 32 bits, not {}", name(*form.scale)));
  }
  if (form.zero && (is_block(*form.zero) || form.zero == Type::f64)) {
    throw Error(fmt::format("a zero cannot be {}", name(*form.zero)));
  }
  if (form.constant_zero < -65536 || form.constant_zero > 65536) {
    throw Error("a constant zero is at most 65536 either way");
  }
  if (is_float(form.codes) && form.has_offset()) throw Error(fmt::format("{} has no zero", codes));
  if (form.zero && is_float(*form.zero) && !form.scale) {
    throw Error("a floating-point zero needs a scale");
  }
}

std::string name(const Quantisation& form) {
  if (form.block() != nullptr) return std::string(name(form.codes));
  return fmt::format("{}/{}", name(form.codes), form.group == 0 ? "k" : fmt::to_string(form.group));
}

std::string describe(const Quantisation& form) {
  if (form.block() != nullptr) return name(form);
  const std::string zeros = form.zero ? fmt::format("{} zeros", name(*form.zero))
                            : form.constant_zero != 0
                                ? fmt::format("the zero {}", form.constant_zero)
                                : "no zero";
  return fmt::format("{} in {}, with {} scales and {}", name(form.codes),
                     form.group == 0 ? "one group" : fmt::format("groups of {}", form.group),
                     form.scale ? name(*form.scale) : "no", zeros);
}

}  // namespace ulpscope
