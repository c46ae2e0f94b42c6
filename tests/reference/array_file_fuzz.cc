// Any bytes, as an .npy, .safetensors or GGUF file, must give an Error, or a tensor that can be
// read to its end.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "ulpscope/base/error.h"
#include "ulpscope/reference/array_file.h"

// The last byte chooses the tensor name and the type, so that real files make good seeds.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using ulpscope::Type;
  if (size == 0) return 0;
  const auto* bytes = reinterpret_cast<const std::byte*>(data);
  const auto file = std::make_shared<std::vector<std::byte>>(bytes, bytes + size - 1);
  std::optional<std::string> name;
  std::optional<Type> type;
  const uint8_t choice = data[size - 1];
  if (choice & 64) name = "a";
  if (choice % 64U < std::size(ulpscope::kEncodings)) type = static_cast<Type>(choice % 64);
  if (type == Type::f64) type.reset();
  try {
    const auto tensor = ulpscope::parse_array({file, file->data()}, file->size(), name, type);
    [[maybe_unused]] const volatile auto zeros = std::ranges::count(tensor.bytes(), std::byte{0});
    const ulpscope::MatrixView matrix = tensor.matrix();
    if (tensor.quantised && tensor.count() != 0) {
      [[maybe_unused]] const volatile double last = matrix.at(matrix.rows - 1, matrix.cols - 1);
    }
  } catch (const ulpscope::Error&) {
    return 0;
  }
  return 0;
}
