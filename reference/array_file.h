// Tensors in .npy and .safetensors files.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// Reads "FILE.npy" or "FILE.safetensors:TENSOR"; a file with one tensor needs no name. The type
// comes from the file unless `type` gives one that files cannot mark: 16-bit elements are then
// taken as the bits of f16alt or bf16, and unsigned ones as values to pack into u1, u2 or u4.
// f32 elements may be values of a 16-bit type that were widened to be saved.
// Throws an Error that names the file and the cause.
Tensor read_array(const std::string& source, std::optional<Type> type = {});

// The same for a file's contents, which the result may share. Errors name only the cause.
Tensor parse_array(const std::shared_ptr<std::byte>& contents, size_t size,
                   const std::optional<std::string>& tensor_name, std::optional<Type> type);

// The tensor as `type`, by the same rules. Errors name only the cause.
Tensor retyped(Tensor tensor, std::optional<Type> type);

// An f32 tensor in a narrower floating-point `type`, if that holds every element exactly.
std::optional<Tensor> narrow_exactly(const Tensor& values, Type type);

// Replaces the file atomically. f16alt and bf16 are written as uint16 bits, u1 to u4 as uint8.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace ulpscope
