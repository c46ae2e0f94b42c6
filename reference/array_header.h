// The headers of .npy and .safetensors files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "ulpscope/base/sizes.h"
#include "ulpscope/base/type.h"

namespace ulpscope {

struct ArrayHeader {
  Type type = Type::f32;
  Shape shape;
  size_t offset = 0;  // Of the elements, all of which lie inside the file.
  bool fortran_order = false;
  bool big_endian = false;
  bool opaque = false;  // The type is given as u16, but the file does not say what the bits mean.
};

// Tells the format from the contents. Throws an Error that names the cause.
ArrayHeader parse_array_header(std::string_view file,
                               const std::optional<std::string>& tensor_name);

// All of an .npy file that comes before the elements. `type` is at least a byte wide.
std::string npy_header(Type type, const Shape& shape, bool fortran_order);

}  // namespace ulpscope
