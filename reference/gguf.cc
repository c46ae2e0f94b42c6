// The header of a GGUF file: its metadata, and then a name, a shape, a type and an offset for each
// tensor.
#include <fmt/format.h>

#include <vector>

#include "ulpscope/base/block.h"
#include "ulpscope/base/error.h"
#include "ulpscope/reference/array_header.h"
#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {
namespace {

// By their numbers in the file. The others are blocks.
constexpr std::pair<uint32_t, Type> kElementTypes[] = {{0, Type::f32},  {1, Type::f16},
                                                       {24, Type::i8},  {26, Type::i32},
                                                       {28, Type::f64}, {30, Type::bf16}};

// The kinds of metadata value, and the bytes of each that is a number.
constexpr uint32_t kUint32 = 4, kString = 8, kArray = 9;
constexpr size_t kValueBytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
constexpr size_t kMaxNesting = 8, kMaxAxes = 4;

[[noreturn]] void malformed(std::string_view problem) {
  throw Error(fmt::format("the header is malformed: {}", problem));
}

class Cursor {
 public:
  explicit Cursor(std::string_view file) : file_(file) {}

  [[nodiscard]] size_t position() const { return position_; }

  std::string_view take(size_t count, size_t each = 1) {
    if (count > SIZE_MAX / 2 / each) malformed("a length is too large for any file");
    require_bytes(file_, position_ + count * each, "header");
    return file_.substr(std::exchange(position_, position_ + count * each), count * each);
  }

  template <class W>
  W number() {
    return load_word<W>(take(sizeof(W)).data(), 0);
  }

  std::string_view string() { return take(number<uint64_t>()); }

  void skip(uint32_t kind, size_t count, size_t depth = 0) {
    if (kind >= std::size(kValueBytes)) {
      malformed(fmt::format("a value has the unknown type {}", kind));
    }
    if (depth > kMaxNesting) throw Error("the header is nested too deeply");
    if (kValueBytes[kind] != 0) take(count, kValueBytes[kind]);
    for (size_t i = 0; i < count && kind == kString; ++i) string();
    for (size_t i = 0; i < count && kind == kArray; ++i) {
      const auto inner = number<uint32_t>();
      skip(inner, number<uint64_t>(), depth + 1);
    }
  }

 private:
  std::string_view file_;
  size_t position_ = 0;
};

// Returns the alignment of the tensors.
size_t read_metadata(Cursor& cursor, size_t count) {
  size_t alignment = 32;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view key = cursor.string();
    const auto kind = cursor.number<uint32_t>();
    if (key != "general.alignment") {
      cursor.skip(kind, 1);
    } else if (kind != kUint32 || !std::has_single_bit(alignment = cursor.number<uint32_t>())) {
      malformed("general.alignment is not a power of two");
    }
  }
  return alignment;
}

struct Entry {
  Shape shape;
  uint32_t type;
  size_t offset;
};

Entry read_entry(Cursor& cursor) {
  const size_t axes = cursor.number<uint32_t>();
  if (axes == 0 || axes > kMaxAxes) malformed(fmt::format("a tensor has {} axes", axes));
  Shape shape(axes);
  // The file lists the last axis first.
  for (size_t i = axes; i-- > 0;) shape[i] = cursor.number<uint64_t>();
  return {shape, cursor.number<uint32_t>(), cursor.number<uint64_t>()};
}

ArrayHeader header_of(const Entry& entry) {
  checked_count(entry.shape);
  for (const auto& [number, type] : kElementTypes) {
    if (number == entry.type) return {type, entry.shape};
  }
  const BlockLayout* const layout = std::ranges::find(kBlocks, entry.type, &BlockLayout::gguf);
  if (layout == std::end(kBlocks)) {
    std::string known;
    for (const BlockLayout& row : kBlocks) known += fmt::format(" {}", name(row.type));
    throw Error(fmt::format("the tensor's type, number {}, is not supported; the block types are{}",
                            entry.type, known));
  }
  Shape shape = entry.shape;
  if (shape.back() % layout->elements != 0) {
    malformed(fmt::format("a row of {} elements is not whole blocks of {}", shape.back(),
                          name(layout->type)));
  }
  shape.back() = shape.back() / layout->elements * layout->bytes();
  return {layout->type, shape};
}

}  // namespace

ArrayHeader parse_gguf(std::string_view file, const std::optional<std::string>& tensor_name) {
  Cursor cursor(file);
  cursor.take(4);
  const auto version = cursor.number<uint32_t>();
  if (version != 0 && version % 0x10000 == 0) throw Error("big-endian GGUF is not supported");
  if (version != 2 && version != 3) {
    throw Error(fmt::format("GGUF version {} is not supported", version));
  }
  const auto count = cursor.number<uint64_t>();
  const size_t alignment = read_metadata(cursor, cursor.number<uint64_t>());
  std::vector<std::string_view> names;
  std::vector<Entry> entries;
  while (names.size() < count) {
    names.push_back(cursor.string());
    entries.push_back(read_entry(cursor));
  }
  const size_t number = find_tensor(names, tensor_name);
  if (std::ranges::count(names, names[number]) > 1) malformed("two tensors have that name");
  const size_t offset = entries[number].offset;
  if (offset % alignment != 0 || offset > SIZE_MAX / 4) {
    malformed(fmt::format("the tensor's offset, {}, is too large or not aligned", offset));
  }
  ArrayHeader header = header_of(entries[number]);
  const size_t end = offset + checked_count(header.shape) * bit_width(header.type) / 8;
  for (const Entry& other : entries) {
    if (other.offset > offset && other.offset < end) malformed("the tensor overlaps another");
  }
  header.offset = round_up(cursor.position(), alignment) + offset;
  return header;
}

}  // namespace ulpscope
