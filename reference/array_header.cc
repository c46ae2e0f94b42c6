#include "ulpscope/reference/array_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <vector>

#include "ulpscope/base/error.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/base/sizes.h"
#include "ulpscope/base/text.h"
#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 16 << 20;
constexpr size_t kMaxNesting = 16;
constexpr size_t kMaxAxes = 64;

struct Dtype {
  std::string_view npy, safetensors;
  Type type;
  bool opaque = false;
};

// ml_dtypes saves bfloat16 as V2, e4m3 as V1 and e5m2 as f1. PyTorch's bfloat16 is often viewed as
// int16.
constexpr Dtype kDtypes[] = {
    {"f4", "F32", Type::f32},    {"f2", "F16", Type::f16},    {"f8", "F64", Type::f64},
    {"", "BF16", Type::bf16},    {"i4", "I32", Type::i32},    {"u1", "U8", Type::u8},
    {"u2", "U16", Type::u16},    {"V2", "", Type::u16, true}, {"i2", "I16", Type::u16, true},
    {"i1", "I8", Type::i8},      {"u4", "U32", Type::u32},    {"", "F8_E4M3", Type::e4m3},
    {"", "F8_E5M2", Type::e5m2}, {"V1", "", Type::u8, true},  {"f1", "", Type::e5m2}};

// Text from a file, made fit for a terminal.
std::string quote(std::string_view text) { return "'" + printable(fitted(text, 100)) + "'"; }

// The text that follows its own length, a little-endian W at `offset`.
template <class W>
std::string_view header_text(std::string_view file, size_t offset) {
  require_bytes(file, offset + sizeof(W), "header");
  const size_t length = load_word<W>(&file[offset], 0);
  if (length > kMaxHeaderBytes) {
    throw Error(fmt::format("the header is too large: {} bytes, over the limit of {} MiB", length,
                            kMaxHeaderBytes >> 20));
  }
  require_bytes(file, offset + sizeof(W) + length, "header");
  return file.substr(offset + sizeof(W), length);
}

// Depth is checked first, or a header of brackets would take a gigabyte. The parser's own callback
// could do that, but takes time in the square of the number of tensors.
Json parse_object(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') in_string = !in_string;
    if (in_string) {
      i += text[i] == '\\';
    } else if (text[i] == '[' || text[i] == '{') {
      if (++depth > kMaxNesting) throw Error("the header is nested too deeply");
    } else if ((text[i] == ']' || text[i] == '}') && depth > 0) {
      --depth;
    }
  }
  Json object = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) throw Error("the header is malformed: it is not a valid dictionary");
  return object;
}

const Json& field(const Json& object, const char* key, bool (Json::*is_valid)() const noexcept) {
  const auto found = object.find(key);
  if (found == object.end() || !((*found).*is_valid)()) {
    throw Error(fmt::format("the header is malformed: it has no valid '{}'", key));
  }
  return *found;
}

Shape sizes_field(const Json& object, const char* key) {
  const Json& sizes = field(object, key, &Json::is_array);
  if (sizes.size() > kMaxAxes) throw Error(fmt::format("'{}' has over {} axes", key, kMaxAxes));
  if (!std::all_of(sizes.begin(), sizes.end(), std::mem_fn(&Json::is_number_unsigned))) {
    throw Error(
        fmt::format("the header is malformed: '{}' has a size that is negative, too large "
                    "or not a whole number",
                    key));
  }
  return sizes.get<Shape>();
}

ArrayHeader header_for(std::string_view Dtype::*format, std::string_view dtype,
                       const Json& object) {
  const auto* found = std::ranges::find(kDtypes, dtype, format);
  if (dtype.empty() || found == std::end(kDtypes)) {
    throw Error(
        fmt::format("dtype {} is not supported; convert the array to float32, float16, "
                    "bfloat16, e4m3, e5m2, int32, uint16, int8 or uint8",
                    quote(dtype)));
  }
  return {.type = found->type, .shape = sizes_field(object, "shape"), .opaque = found->opaque};
}

size_t data_bytes(const ArrayHeader& header) {
  return checked_count(header.shape) * bit_width(header.type) / 8;
}

// Rewrites the Python literals that NumPy puts in a header.
std::string python_to_json(std::string_view text) {
  std::string json;
  bool in_string = false;
  for (const char c : text) {
    if (c == '\'' || c == '"') {
      in_string = !in_string;
      json += '"';
    } else if (in_string) {
      json += c;
    } else if (c == ')' || c == ']' || c == '}') {
      if (json.ends_with(',')) json.pop_back();
      json += c == ')' ? ']' : c;
    } else if (c != ' ' && c != 'L') {  // Python 2 marks long integers with an L.
      json += c == '(' ? '[' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
  }
  return json;
}

ArrayHeader parse_npy(std::string_view file) {
  require_bytes(file, 8, "header");
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) throw Error(fmt::format(".npy version {} is unknown", version));
  const auto text = version == 1 ? header_text<uint16_t>(file, 8) : header_text<uint32_t>(file, 8);
  const Json object = parse_object(python_to_json(text));
  if (object.contains("descr") && object["descr"].is_array()) {
    throw Error("structured arrays are not supported; save one field");
  }
  std::string_view dtype = field(object, "descr", &Json::is_string).get_ref<const std::string&>();
  const bool big_endian = dtype.starts_with('>');
  if (dtype.find_first_of("<>|=") == 0) dtype.remove_prefix(1);
  if (dtype.starts_with('O')) throw Error("the array holds pickled Python objects, not numbers");
  ArrayHeader header = header_for(&Dtype::npy, dtype, object);
  header.offset = text.data() + text.size() - file.data();
  header.fortran_order = field(object, "fortran_order", &Json::is_boolean);
  header.big_endian = big_endian;
  return header;
}

ArrayHeader parse_safetensors(std::string_view file, const std::optional<std::string>& wanted) {
  const std::string_view text = header_text<uint64_t>(file, 0);
  Json tensors = parse_object(text);
  tensors.erase("__metadata__");
  std::vector<std::string_view> names;
  for (auto entry = tensors.begin(); entry != tensors.end(); ++entry) {
    names.emplace_back(entry.key());
  }
  const Json& tensor = tensors[std::string(names[find_tensor(names, wanted)])];
  const auto& dtype = field(tensor, "dtype", &Json::is_string).get_ref<const std::string&>();
  ArrayHeader header = header_for(&Dtype::safetensors, dtype, tensor);
  const Shape range = sizes_field(tensor, "data_offsets");
  if (range.size() != 2 || range[0] > range[1] || range[1] > SIZE_MAX / 2 ||
      range[1] - range[0] != data_bytes(header)) {
    throw Error("the header is malformed: 'data_offsets' disagrees with the shape and dtype");
  }
  header.offset = sizeof(uint64_t) + text.size() + range[0];
  return header;
}

ArrayHeader parse_any(std::string_view file, const std::optional<std::string>& tensor_name) {
  if (file.empty()) throw Error("the file is empty");
  if (kNpyMagic.starts_with(file.substr(0, kNpyMagic.size()))) {
    if (tensor_name) throw Error("an .npy file holds one array, so it takes no tensor name");
    return parse_npy(file);
  }
  if (file.starts_with("GGUF")) return parse_gguf(file, tensor_name);
  if (file.starts_with("PK\3\4")) {
    throw Error(
        "this is a zip archive, as .npz and PyTorch's .pt files are; save the array with "
        "numpy.save or as .safetensors");
  }
  if (file.size() > 8 && file[8] == '{') return parse_safetensors(file, tensor_name);
  if (file.starts_with('\x80')) {
    throw Error("this is a Python pickle; save the array with numpy.save or as .safetensors");
  }
  if (file.starts_with("version ") && file.substr(0, 64).find("git-lfs") != file.npos) {
    throw Error("this is a Git LFS pointer; fetch the file itself with `git lfs pull`");
  }
  throw Error("this is neither an .npy nor a .safetensors nor a GGUF file");
}

}  // namespace

void require_bytes(std::string_view file, size_t end, std::string_view what) {
  if (file.size() < end) {
    throw Error(fmt::format("the file is truncated: it has {} bytes, but needs {} to hold its {}",
                            file.size(), end, what));
  }
}

size_t find_tensor(std::span<const std::string_view> names,
                   const std::optional<std::string>& wanted) {
  if (names.empty()) throw Error("the file holds no tensors");
  if (!wanted && names.size() == 1) return 0;
  if (const auto found = std::ranges::find(names, wanted.value_or(""));
      wanted && found != names.end()) {
    return found - names.begin();
  }
  // Names that contain the wanted one come first.
  std::vector<std::string> shown(names.begin(), names.end());
  std::stable_partition(shown.begin(), shown.end(), [&](const std::string& name) {
    return wanted && name.find(*wanted) != name.npos;
  });
  shown.resize(std::min<size_t>(shown.size(), 8));
  std::ranges::transform(shown, shown.begin(), quote);
  const size_t others = names.size() - shown.size();
  throw Error(
      fmt::format("{}; the file holds {}{}",
                  wanted ? "there is no tensor " + quote(*wanted) : "name a tensor as FILE:TENSOR",
                  fmt::join(shown, ", "), others ? fmt::format(" and {} more", others) : ""));
}

ArrayHeader parse_array_header(std::string_view file,
                               const std::optional<std::string>& tensor_name) {
  ArrayHeader header = parse_any(file, tensor_name);
  require_bytes(file, header.offset + data_bytes(header), "elements");
  return header;
}

std::string npy_header(Type type, const Shape& shape, bool fortran_order) {
  const Dtype* const dtype = std::ranges::find(kDtypes, type, &Dtype::type);
  if (dtype == std::end(kDtypes) || dtype->npy.empty()) {
    return npy_header(bit_width(type) == 16 ? Type::u16 : Type::u8, shape, fortran_order);
  }
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                  bit_width(type) == 8 ? '|' : '<', dtype->npy, fortran_order ? "True" : "False",
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The elements start at a multiple of 64 bytes, after a newline.
  const size_t prefix = kNpyMagic.size() + 4;
  text.resize(round_up(prefix + text.size() + 1, 64) - prefix - 1, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size()),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(kNpyMagic) + version_and_length + text;
}

}  // namespace ulpscope
