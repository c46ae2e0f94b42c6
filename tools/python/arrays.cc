#include "ulpscope/tools/python/arrays.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <cstring>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"

namespace ulpscope::python {
namespace {

using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;
using Code = nb::dlpack::dtype_code;

// How our names of types start, and how array libraries' do. Only a width may follow.
struct Family {
  std::string_view ours, theirs;
  Code code;
};
constexpr Family kFamilies[] = {{"f", "float", Code::Float},
                                {"bf", "bfloat", Code::Bfloat},
                                {"i", "int", Code::Int},
                                {"u", "uint", Code::UInt},
                                {"e4m3", "float8_e4m3fn", Code::Float8_E4M3FN},
                                {"e5m2", "float8_e5m2", Code::Float8_E5M2}};

const std::vector<std::pair<std::string, Type>>& dtypes() {
  static const auto kAll = [] {
    std::vector<std::pair<std::string, Type>> all;
    for (const Encoding& row : kEncodings) {
      for (const Family& family : kFamilies) {
        if (!row.name.starts_with(family.ours)) continue;
        const std::string_view width = row.name.substr(family.ours.size());
        if (width.empty() || parse_number<int>(width)) {
          all.emplace_back(fmt::format("{}{}", family.theirs, width), row.type);
        }
      }
    }
    return all;
  }();
  return kAll;
}

Type type_of_dtype(std::string_view dtype, std::string_view what) {
  if (dtype == "float64") {
    throw Error(fmt::format(
        "{} is float64, and a reference that sums in fp64 cannot judge fp64 arithmetic; give it in "
        "the type that the kernel used, such as float32",
        what));
  }
  std::vector<std::string_view> usable;
  for (const auto& [known, type] : dtypes()) {
    if (known == dtype) return type;
    if (type != Type::f64 && bit_width(type) >= 8) usable.push_back(known);
  }
  throw Error(
      fmt::format("{} is {}, which cannot be judged; give it in the type that the kernel "
                  "used, one of {}",
                  what, dtype, fmt::join(usable, ", ")));
}

std::string dtype_of(nb::dlpack::dtype dtype) {
  const auto* const family = std::ranges::find(kFamilies, Code(dtype.code), &Family::code);
  if (family == std::end(kFamilies) || dtype.lanes != 1) {
    return fmt::format("of DLPack's type {} with {} bits", dtype.code, dtype.bits * dtype.lanes);
  }
  const bool has_width = family->theirs.starts_with("float8");
  return has_width ? std::string(family->theirs) : fmt::format("{}{}", family->theirs, dtype.bits);
}

// Whether the axes lie one inside another with no gaps, the last or else the first innermost.
bool is_dense(const HostArray& array, bool column_major) {
  int64_t step = 1;
  for (size_t i = 0; i < array.ndim(); ++i) {
    const size_t axis = column_major ? i : array.ndim() - 1 - i;
    if (array.shape(axis) != 1 && array.stride(axis) != step) return false;
    step *= int64_t(array.shape(axis));
  }
  return true;
}

// Appends the elements of the axes from `axis` on to `to`. A stride may be negative.
void gather(const HostArray& array, size_t axis, const std::byte* from, const Tensor& to,
            size_t& written) {
  const size_t width = array.itemsize();
  if (axis == array.ndim()) {
    uint32_t bits = 0;
    std::memcpy(&bits, from, width);
    return store_bits(to.data(), to.type, written++, bits);
  }
  const bool is_plain = 8 * width == bit_width(to.type) && std::bit_cast<size_t>(from) % width == 0;
  if (is_plain && axis + 2 == array.ndim() && array.stride(axis) >= 0 &&
      array.stride(axis + 1) >= 0) {
    const MatrixView matrix{from,
                            to.type,
                            array.shape(axis),
                            array.shape(axis + 1),
                            size_t(array.stride(axis)),
                            size_t(array.stride(axis + 1))};
    copy_matrix(matrix, to.data(), written, matrix.cols, 1, nullptr);
    written += matrix.rows * matrix.cols;
    return;
  }
  for (size_t i = 0; i < array.shape(axis); ++i) {
    gather(array, axis + 1, from + int64_t(i * width) * array.stride(axis), to, written);
  }
}

}  // namespace

nb::object from_arrays_module(const char* name) {
  return nb::module_::import_("ulpscope._arrays").attr(name);
}

std::string dtype_of(Type type) {
  for (const auto& [dtype, own] : dtypes()) {
    if (own == type) return dtype;
  }
  return fmt::format("uint{}", bit_width(type));
}

Type type_named(nb::handle type, std::string_view what) {
  const auto text = nb::cast<std::string>(from_arrays_module("dtype_name")(type));
  const bool is_dtype = !nb::isinstance<nb::str>(type) || text.find("int") != text.npos ||
                        text.find("float") != text.npos;
  return is_dtype ? type_of_dtype(text, what) : parse_operand_type(text);
}

Tensor to_tensor(nb::handle array, std::string_view what) {
  // An array whose type cannot be exported comes as its bits, with the name of that type.
  const nb::object host = from_arrays_module("to_host")(array, nb::str(what.data(), what.size()));
  const auto named = nb::cast<std::string>(host[1]);
  if (!named.empty()) type_of_dtype(named, what);
  const auto elements = std::make_shared<HostArray>();
  if (!nb::try_cast(host[0], *elements, false)) {
    throw Error(fmt::format("{} cannot be read through DLPack or as a buffer", what));
  }
  const Type type = type_of_dtype(named.empty() ? dtype_of(elements->dtype()) : named, what);
  auto* const start = static_cast<std::byte*>(const_cast<void*>(elements->data()));
  Tensor tensor{type,
                Shape(elements->shape_ptr(), elements->shape_ptr() + elements->ndim()),
                false,
                {elements, start}};
  const size_t count = checked_count(tensor.shape), width = elements->itemsize();
  const bool by_rows = is_dense(*elements, false);
  tensor.column_major = !by_rows && elements->ndim() == 2 && is_dense(*elements, true);
  // Integers are read in whole cells of four bytes.
  if (count != 0 && (by_rows || tensor.column_major) && std::bit_cast<size_t>(start) % width == 0 &&
      8 * width == bit_width(type) && storage_bytes(type, count) == count * width) {
    return tensor;
  }
  const nb::gil_scoped_release unlocked;
  Tensor copy = make_tensor(type, tensor.shape);
  size_t written = 0;
  if (count != 0) gather(*elements, 0, start, copy, written);
  return copy;
}

nb::object to_numpy(const Tensor& tensor) {
  const nb::capsule owner(new Tensor(tensor),
                          [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  const nb::dlpack::dtype dtype = tensor.type == Type::f64   ? nb::dtype<double>()
                                  : tensor.type == Type::i32 ? nb::dtype<int32_t>()
                                                             : nb::dtype<uint8_t>();
  return nb::ndarray<nb::numpy>(tensor.data(), tensor.shape.size(), tensor.shape.data(), owner,
                                nullptr, dtype)
      .cast();
}

}  // namespace ulpscope::python
