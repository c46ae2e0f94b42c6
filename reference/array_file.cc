#include "ulpscope/reference/array_file.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/memory_limit.h"
#include "ulpscope/reference/array_header.h"
#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

struct Source {
  std::string path;
  std::optional<std::string> tensor_name;
};

// Both paths and tensor names can hold colons. The path is the longest part that is a file, or is
// named as one.
Source split_source(const std::string& source) {
  std::error_code ignored;
  if (std::filesystem::exists(source, ignored)) return {source};
  for (size_t end = source.rfind(':'); end != source.npos && end > 0;
       end = source.rfind(':', end - 1)) {
    const std::string path = source.substr(0, end);
    const bool is_file =
        std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored);
    if (is_file || path.ends_with(".safetensors") || path.ends_with(".gguf")) {
      return {path, source.substr(end + 1)};
    }
  }
  return {source};
}

struct Contents {
  std::shared_ptr<std::byte> data;
  size_t size;
};

// For what cannot be mapped, such as a pipe.
Contents read_stream(const Descriptor& file, const std::string& path) {
  const auto bytes = std::make_shared<std::string>(read_all(file, memory_limit() / 8, path));
  return {{bytes, reinterpret_cast<std::byte*>(bytes->data())}, bytes->size()};
}

Contents load_contents(const std::string& path) {
  const Descriptor file = open_for_reading(path);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw_file_error("read", path);
  if (S_ISCHR(status.st_mode)) throw Error(fmt::format("{} is a device, not an array file", path));
  const size_t size = status.st_size;
  // Tensors can be written to, and a private mapping keeps that from the file.
  void* data =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
  if (data == MAP_FAILED) return read_stream(file, path);
  return {{static_cast<std::byte*>(data), [size](std::byte* start) { munmap(start, size); }}, size};
}

// Copies Fortran-ordered elements, whose first axis steps by `step`, into a row-major tensor.
void reorder(const std::byte* from, size_t step, std::span<const size_t> shape, const Tensor& to,
             size_t& written) {
  if (shape.size() == 2) {
    copy_matrix({from, to.type, shape[0], shape[1], step, step * shape[0]}, to.data(), written,
                shape[1], 1, nullptr);
    written += shape[0] * shape[1];
    return;
  }
  for (size_t i = 0; i < shape[0]; ++i) {
    reorder(from + i * step * bit_width(to.type) / 8, step * shape[0], shape.subspan(1), to,
            written);
  }
}

Tensor elements_of(const ArrayHeader& header, const std::shared_ptr<std::byte>& contents) {
  const size_t count = checked_count(header.shape), width = bit_width(header.type) / 8;
  const bool reordered = header.fortran_order && header.shape.size() > 2 && count > 0;
  const bool column_major = header.fortran_order && header.shape.size() == 2;
  std::byte* const start = contents.get() + header.offset;
  const bool aligned = reinterpret_cast<uintptr_t>(start) % width == 0;
  if (aligned && !reordered && !header.big_endian &&
      storage_bytes(header.type, count) == count * width) {
    return {header.type, header.shape, column_major, {contents, start}};
  }
  Tensor copy = make_tensor(header.type, header.shape);
  copy.column_major = column_major;
  if (reordered) {
    size_t written = 0;
    reorder(start, 1, header.shape, copy, written);
  } else {
    std::memcpy(copy.data(), start, count * width);
  }
  if (header.big_endian) {
    with_word(header.type, [&]<class W>(W) {
      for (W& word : copy.as<W>()) word = __builtin_bswap64(word) >> (64 - 8 * sizeof word);
    });
  }
  return copy;
}

Tensor with_type(Tensor tensor, bool opaque, std::optional<Type> type) {
  const bool as_bits = type && !is_integer(*type) && bit_width(*type) == bit_width(tensor.type) &&
                       bit_width(*type) < 32 && !is_block(tensor.type) &&
                       (is_integer(tensor.type) || bit_width(*type) == 16);
  if (opaque && !as_bits) {
    const size_t bits = bit_width(tensor.type);
    throw Error(
        fmt::format("the elements are {} bits of no supported type; if they are {}, give that type",
                    bits, bits == 8 ? "e4m3 or e5m2" : "bf16, f16 or f16alt"));
  }
  if (type && is_block(*type) && is_integer(tensor.type)) return from_blocks(tensor, *type);
  if (!type || type == tensor.type) {
    return is_block(tensor.type) ? from_blocks(tensor, tensor.type) : tensor;
  }
  if (is_integer(*type) && is_integer(tensor.type)) return repack(tensor, *type);
  if (tensor.type == Type::f32 && is_float(*type) && bit_width(*type) < 32) {
    if (const std::optional<Tensor> exact = narrow_exactly(tensor, *type)) return *exact;
    throw Error(
        fmt::format("the elements are f32, which cannot be taken as {0}: not all are values of {0}",
                    name(*type)));
  }
  if (!as_bits) {
    throw Error(fmt::format("the elements are {}, which cannot be taken as {}", name(tensor.type),
                            name(*type)));
  }
  tensor.type = *type;
  return tensor;
}

}  // namespace

Tensor retyped(Tensor tensor, std::optional<Type> type) {
  return with_type(std::move(tensor), false, type);
}

Tensor parse_array(const std::shared_ptr<std::byte>& contents, size_t size,
                   const std::optional<std::string>& tensor_name, std::optional<Type> type) {
  const ArrayHeader header =
      parse_array_header({reinterpret_cast<const char*>(contents.get()), size}, tensor_name);
  return with_type(elements_of(header, contents), header.opaque, type);
}

Tensor read_array(const std::string& source, std::optional<Type> type) {
  const auto [path, tensor_name] = split_source(source);
  const auto [contents, size] = load_contents(path);
  try {
    return parse_array(contents, size, tensor_name, type);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

std::optional<Tensor> narrow_exactly(const Tensor& values, Type type) {
  if (values.type != Type::f32) return std::nullopt;
  Tensor result = make_tensor(type, values.shape);
  result.column_major = values.column_major;
  const std::span<const float> all = values.as<float>();
  for (size_t first = 0; first < all.size(); first += kRun) {
    const std::span<const float> run = all.subspan(first, std::min(kRun, all.size() - first));
    double kept[kRun];
    narrow(run, type, result.data(), first);
    widen(result.data(), type, first, {kept, run.size()});
    const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
    if (!std::equal(run.begin(), run.end(), kept, same)) return std::nullopt;
  }
  return result;
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  if (tensor.quantised) return write_npy(path, tensor.quantised->codes);
  if (bit_width(tensor.type) < 8) {
    return write_npy(path, repack(tensor, is_signed(tensor.type) ? Type::i8 : Type::u8));
  }
  const std::string_view elements(reinterpret_cast<const char*>(tensor.data()),
                                  tensor.count() * bit_width(tensor.type) / 8);
  write_file(path, {npy_header(tensor.type, tensor.shape, tensor.column_major), elements});
}

}  // namespace ulpscope
