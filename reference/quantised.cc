#include "ulpscope/reference/quantised.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/reference/block_scales.h"
#include "ulpscope/reference/simd.h"

namespace ulpscope {
namespace {

Tensor tensor_of(Quantised values, Shape shape) {
  values.k = shape.rbegin()[values.is_k_last ? 0 : 1];
  values.lines_in_matrix = shape.size() < 2 ? 1 : shape.rbegin()[values.is_k_last ? 1 : 0];
  const Type type = values.form.values();
  return {type, std::move(shape), false, nullptr,
          std::make_shared<const Quantised>(std::move(values))};
}

Tensor row_major(const Tensor& tensor) {
  if (!tensor.column_major) return tensor;
  Tensor rows = make_tensor(tensor.type, tensor.shape);
  copy_matrix(tensor.matrix(), rows.data(), 0, rows.shape.back(), 1, nullptr);
  return rows;
}

// Of `count` groups: an equal share, or a power of two with a partial group at the end.
size_t likely_group(size_t k, size_t count) {
  const size_t power = std::bit_ceil(ceil_div(k, count));
  if (ceil_div(k, power) != count) return std::max<size_t>(k / count, 1);
  if (k % count != 0 || k / count == power) return power;
  throw Error(
      fmt::format("{} groups of {} codes may have the size {} or {}; give it, as --group does",
                  count, k, k / count, power));
}

// The scales or the zeros in the shape `wanted`, but for the number of groups, if they show
// another.
Tensor fitted(const Tensor& given, Shape wanted, size_t axis, std::string_view what) {
  if (given.empty()) return given;
  if (given.count() == 1) {
    Tensor each = make_tensor(given.type, wanted);
    const uint32_t bits = load_bits(given.data(), given.type, 0);
    for (size_t i = 0; i < each.count(); ++i) store_bits(each.data(), each.type, i, bits);
    return each;
  }
  wanted[axis] = given.shape.size() == wanted.size() ? given.shape[axis] : 1;
  Shape squeezed = wanted;
  squeezed.erase(squeezed.begin() + ptrdiff_t(axis));
  if ((given.shape != wanted && given.shape != squeezed) || given.count() == 0) {
    std::vector<std::string> words;
    std::ranges::transform(wanted, std::back_inserter(words), fmt::to_string<size_t>);
    words[axis] = "groups";
    throw Error(fmt::format("the {} have shape ({}), but must have ({}), or be one number", what,
                            fmt::join(given.shape, ", "), fmt::join(words, ", ")));
  }
  if (given.shape == wanted) return given;
  return {given.type, wanted, false, row_major(given).storage};
}

void read_stored(const Tensor& tensor, size_t row, size_t col, bool down,
                 std::span<double> values) {
  const MatrixView matrix = tensor.matrix();
  down ? matrix.transposed().read_run(col, row, values) : matrix.read_run(row, col, values);
}

}  // namespace

std::pair<size_t, size_t> Quantised::place(size_t line, size_t t, size_t count) const {
  if (is_k_last) return {line, t};
  return {line / lines_in_matrix * count + t, line % lines_in_matrix};
}

const uint8_t* Quantised::block(size_t line, size_t t) const {
  return reinterpret_cast<const uint8_t*>(codes.data()) + line * codes.shape.back() +
         t / form.unit() * block_scales(codes.type).bytes;
}

uint32_t Quantised::code(size_t line, size_t t) const {
  if (form.block() != nullptr) return form.block()->codes.load(block(line, t), t % form.unit());
  const auto [row, col] = place(line, t, k);
  return load_bits(codes.data(), codes.type, codes.matrix().index(row, col));
}

double Quantised::level(uint32_t code) const {
  return form.block() != nullptr ? form.block()->level(code) : decode(form.codes, code);
}

Scales Quantised::stored_scales(size_t line, size_t group) const {
  if (const BlockLayout* layout = form.block()) {
    return block_scales(layout->type)
        .of_block(block(line, group * layout->group),
                  [](uint16_t bits) { return decode(Type::f16, bits); });
  }
  const auto [row, col] = place(line, group, groups());
  return {scales.empty() ? 1 : scales.matrix().at(row, col),
          zeros.empty() ? form.constant_zero : zeros.matrix().at(row, col)};
}

Scales Quantised::scales_of(size_t line, size_t group) const {
  const Scales stored = stored_scales(line, group);
  const BlockLayout* const layout = form.block();
  if (layout == nullptr) return stored;
  return block_scales(layout->type)
      .of_group(block(line, group * layout->group), stored, group % layout->groups());
}

Tensor Quantised::field(std::string_view name) const {
  const BlockLayout* const layout = form.block();
  if (layout == nullptr) return name == "scale" ? scales : zeros;
  const size_t bytes = std::ranges::find(layout->fields, name, &BlockField::name)->bytes;
  const size_t blocks = codes.count() / layout->bytes();
  Tensor own = make_tensor(codes.type, {codes.matrix().rows, k / layout->elements * bytes});
  copy_matrix({codes.data() + layout->at(name), codes.type, blocks, bytes, layout->bytes(), 1},
              own.data(), 0, bytes, 1, nullptr);
  return own;
}

bool Quantised::is_quick_downward() const {
  return form.block() != nullptr ? !is_k_last : codes.column_major;
}

void Quantised::read_blocks(size_t line, size_t t, Reading reading,
                            std::span<double> values) const {
  constexpr size_t kChunk = simd::kMaxLanes;
  const uint8_t* const blocks = block(line, 0);
  while (!values.empty()) {
    size_t count = values.size() / kChunk * kChunk;
    if (count != 0 && t % kChunk == 0) {
      simd::decode_blocks(blocks, codes.type, t, reading, values.first(count));
    } else {
      double chunk[kChunk];
      simd::decode_blocks(blocks, codes.type, t - t % kChunk, reading, chunk);
      count = std::min(values.size(), kChunk - t % kChunk);
      std::copy_n(chunk + t % kChunk, count, values.begin());
    }
    t += count;
    values = values.subspan(count);
  }
}

void Quantised::read(const Window& from, std::span<double> values) const {
  const bool down = from.is_transposed, is_along_k = down != is_k_last;
  const size_t line = is_k_last ? from.row : from.row / k * lines_in_matrix + from.col;
  const size_t t = is_k_last ? from.col : from.row % k;
  if (form.block() != nullptr) {
    if (is_along_k) return read_blocks(line, t, from.reading, values);
    for (size_t i = 0; i < values.size(); ++i) {
      read_blocks(line + i, t, from.reading, {&values[i], 1});
    }
    return;
  }
  read_stored(codes, from.row, from.col, down, values);
  if (from.reading == Reading::magnitude) {
    for (double& level : values) level = std::abs(level);
  }
  const size_t size = group_size();
  for (size_t first = 0, count = 0; first < values.size(); first += count) {
    count = std::min(values.size() - first, is_along_k ? size - (t + first) % size : kRun);
    const std::span<double> run = values.subspan(first, count);
    if (is_along_k) {
      std::ranges::transform(run, run.begin(),
                             scales_of(line, (t + first) / size).for_reading(from.reading));
      continue;
    }
    double scale[kRun], zero[kRun];
    std::fill_n(scale, count, 1);
    std::fill_n(zero, count, form.constant_zero);
    const auto [row, col] = place(line + first, t / size, groups());
    if (!scales.empty()) read_stored(scales, row, col, down, {scale, count});
    if (!zeros.empty()) read_stored(zeros, row, col, down, {zero, count});
    for (size_t i = 0; i < count; ++i) {
      run[i] = Scales{scale[i], zero[i]}.for_reading(from.reading)(run[i]);
    }
  }
}

Tensor from_blocks(Tensor bytes, Type type) {
  const BlockLayout& layout = layout_of(type);
  if (bit_width(bytes.type) != 8 || bytes.quantised) {
    throw Error(fmt::format("the elements are {}, but {} blocks are given as uint8",
                            name(bytes.type), name(type)));
  }
  if (bytes.shape.empty() || bytes.shape.back() % layout.bytes() != 0) {
    throw Error(fmt::format("the shape is ({}), but a row of {} is whole blocks of {} bytes",
                            fmt::join(bytes.shape, ", "), name(type), layout.bytes()));
  }
  bytes = row_major(bytes);
  bytes.type = type;
  Shape shape = bytes.shape;
  shape.back() = shape.back() / layout.bytes() * layout.elements;
  return tensor_of({{type}, std::move(bytes)}, shape);
}

Tensor from_groups(const Tensor& codes, const Groups& groups, bool is_k_last) {
  const auto type_of = [](const Tensor& t) {
    return t.empty() ? std::nullopt : std::optional(t.type);
  };
  Quantisation form{stored_type(codes.matrix()), groups.size, type_of(groups.scales),
                    type_of(groups.zeros), groups.constant_zero};
  require_valid(form);
  if (codes.quantised || groups.scales.quantised || groups.zeros.quantised) {
    throw Error("codes, scales and zeros cannot be quantised themselves");
  }
  if (codes.shape.size() < (is_k_last ? 1 : 2) || codes.count() == 0) {
    throw Error(fmt::format("the codes have shape ({}), but must be a matrix",
                            fmt::join(codes.shape, ", ")));
  }
  const size_t axis = codes.shape.size() - (is_k_last ? 1 : 2), k = codes.shape[axis];
  Shape shape = codes.shape;
  shape[axis] = 1;
  // One number serves as many groups as the other has.
  for (const Tensor* given : {&groups.scales, &groups.zeros}) {
    if (given->shape.size() == shape.size()) {
      shape[axis] = std::max(shape[axis], given->shape[axis]);
    }
  }
  if (groups.size != 0 && shape[axis] == 1) shape[axis] = ceil_div(k, groups.size);
  const size_t count = shape[axis];
  if (form.group == 0 && count > 1) form.group = likely_group(k, count);
  const Tensor scales = fitted(groups.scales, shape, axis, "scales"),
               zeros = fitted(groups.zeros, shape, axis, "zeros");
  for (const Tensor* own : {&scales, &zeros}) {
    if (own->empty() || (count <= k && own->shape[axis] == ceil_div(k, form.group_size(k)))) {
      continue;
    }
    throw Error(
        fmt::format("{} codes along k do not make {} groups{}", k, own->shape[axis],
                    groups.size == 0 ? "; give their size" : fmt::format(" of {}", groups.size)));
  }
  return tensor_of({form, codes, scales, zeros, is_k_last}, codes.shape);
}

Tensor along_k(Tensor tensor, bool is_k_last) {
  const auto& own = tensor.quantised;
  if (!own || own->form.block() == nullptr || own->is_k_last == is_k_last) return tensor;
  if (tensor.shape.size() == 1) tensor.shape.insert(tensor.shape.begin(), 1);
  std::swap(tensor.shape.rbegin()[0], tensor.shape.rbegin()[1]);
  return tensor_of({own->form, own->codes, {}, {}, is_k_last}, tensor.shape);
}

}  // namespace ulpscope
