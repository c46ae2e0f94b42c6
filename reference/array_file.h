// Tensors in .npy, .safetensors and GGUF files.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// Reads "FILE.npy", "FILE.safetensors:TENSOR" or "FILE.gguf:TENSOR"; a file with one tensor needs
// no name. `type` is as for `retyped`. Throws an Error that names the file and the cause.
Tensor read_array(const std::string& source, std::optional<Type> type = {});

// The same for a file's contents, which the result may share. Errors name only the cause.
Tensor parse_array(const std::shared_ptr<std::byte>& contents, size_t size,
                   const std::optional<std::string>& tensor_name, std::optional<Type> type);

// Gives a tensor a type that its source cannot mark. Elements of 8 or 16 bits are taken as the bits
// of a float, bytes as blocks, and integers as values to pack. f32 elements may be values of a
// narrower float that were widened to be saved. Errors name only the cause.
Tensor retyped(Tensor tensor, std::optional<Type> type);

// An f32 tensor in a narrower floating-point `type`, if that holds every element exactly.
std::optional<Tensor> narrow_exactly(const Tensor& values, Type type);

// Replaces the file atomically. Floats that NumPy lacks are written as their bits, packed integers
// a byte each, and a quantised tensor as its blocks or its codes alone.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace ulpscope
