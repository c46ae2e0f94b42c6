// The headers of .npy, .safetensors and GGUF files.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ulpscope/base/sizes.h"
#include "ulpscope/base/type.h"

namespace ulpscope {

struct ArrayHeader {
  Type type = Type::f32;
  Shape shape;        // Of blocks, the last axis counts bytes.
  size_t offset = 0;  // Of the elements, all of which lie inside the file.
  bool fortran_order = false;
  bool big_endian = false;
  bool opaque =
      false;  // The type is given as u8 or u16, but the file does not say what the bits mean.
};

// Tells the format from the contents. Throws an Error that names the cause.
ArrayHeader parse_array_header(std::string_view file,
                               const std::optional<std::string>& tensor_name);

// For the readers of each format. These throw an Error that names the cause.
ArrayHeader parse_gguf(std::string_view file, const std::optional<std::string>& tensor_name);
void require_bytes(std::string_view file, size_t end, std::string_view what);
size_t find_tensor(std::span<const std::string_view> names,
                   const std::optional<std::string>& wanted);

// All of an .npy file that comes before the elements. `type` is at least a byte wide.
std::string npy_header(Type type, const Shape& shape, bool fortran_order);

}  // namespace ulpscope
