#include "ulpscope/compare/run/staging.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

constexpr size_t kGrain = 1 << 20;

// Each memory has its own, so that a stray copy from one to another shows.
uint32_t poison_word(Type type, size_t memory) {
  return encoding(type).poison ^ memory % 16 * encoding(type).marks;
}

// Whether an f32 is the NaN that `word` holds as `type`, after widening and arithmetic.
bool has_payload(uint32_t bits, Type type, uint32_t word) {
  constexpr uint32_t kSignAndQuiet = 0x8040'0000;
  const int fraction_bits = format_of(type).precision - 1;
  const uint32_t widened = 0x7F80'0000 | (word & ((1U << fraction_bits) - 1))
                                             << (23 - fraction_bits);
  return format_of(type).has_specials && ((bits ^ widened) & ~kSignAndQuiet) == 0;
}

void fill_words(std::byte* start, size_t bytes, uint32_t word, pthreadpool_t pool) {
  parallel_for(pool, ceil_div(bytes, 4), kGrain / 4, [&](size_t begin, size_t end) {
    std::fill(reinterpret_cast<uint32_t*>(start) + begin, reinterpret_cast<uint32_t*>(start) + end,
              word);
  });
}

bool differ(const std::byte* x, const std::byte* y, size_t bytes, pthreadpool_t pool) {
  std::atomic<bool> found = false;
  parallel_for(pool, bytes, kGrain, [&](size_t begin, size_t end) {
    if (std::memcmp(x + begin, y + begin, end - begin) != 0) found = true;
  });
  return found;
}

// Where a tensor has the elements of this placement.
Placement dense(const Tensor& tensor, const Placement& like) {
  return {.rows = like.rows,
          .cols = like.cols,
          .row_stride = tensor.column_major ? 1 : like.cols,
          .col_stride = tensor.column_major ? like.rows : 1,
          .stack = {1, like.matrices()},
          .stack_strides = {0, like.rows * like.cols}};
}

void transfer(Type type, const void* from, const Placement& source, void* to,
              const Placement& target, pthreadpool_t pool) {
  for (size_t matrix = 0; matrix < target.matrices(); ++matrix) {
    const size_t from_shift = source.shift(matrix), to_shift = target.shift(matrix);
    const size_t first = source.first + from_shift;
    if (source.is_strided() && target.is_strided() && first * bit_width(type) % 8 == 0) {
      const void* const start = static_cast<const std::byte*>(from) + first * bit_width(type) / 8;
      copy_matrix({start, type, target.rows, target.cols, source.row_stride, source.col_stride}, to,
                  target.first + to_shift, target.row_stride, target.col_stride, pool);
      continue;
    }
    for (size_t row = 0; row < target.rows; ++row) {
      for (size_t col = 0; col < target.cols; ++col) {
        store_bits(to, type, target.position(row, col) + to_shift,
                   load_bits(from, type, source.position(row, col) + from_shift));
      }
    }
  }
}

Tensor contents(const Contract& contract, const Operands& operands, size_t buffer) {
  if (const Field* field = contract.field(buffer)) {
    return operands.tensors[field->operand].quantised->field(field->name);
  }
  const Tensor& tensor = operands.tensors[buffer];
  return tensor.quantised ? tensor.quantised->codes : tensor;
}

// Sets every element from the placement's first on, gaps included, to zero.
void clear(Type type, std::byte* data, const Placement& p) {
  const size_t aligned = std::min(p.count, round_up(p.first, 32));
  for (size_t i = p.first; i < aligned; ++i) store_bits(data, type, i, 0);
  std::fill(data + storage_bytes(type, aligned), data + storage_bytes(type, p.count), std::byte{});
}

}  // namespace

Stage::Stage(const Contract& contract, const Variables& variables, const Memories& job,
             const Operands& operands, std::span<std::byte> arena, pthreadpool_t pool)
    : contract_(contract),
      job_(job),
      arena_(arena),
      pool_(pool),
      output_(output_operand(contract.op)) {
  for (size_t i = 0; i < job.memories.size(); ++i) {
    const Memory& memory = job.memories[i];
    fill_words(&arena[memory.before], memory.guarded_bytes(), poison_word(memory.type, i), pool);
    const bool is_scratch = i >= contract.buffers();
    if (is_scratch && memory.zeroed) std::fill_n(before(i), memory.bytes, std::byte{});
    if (is_scratch || !contract.stages(i)) continue;

    Placement placement = place(contract, variables, i);
    if (memory.folding) placement = fold(placement, memory.type, memory.folding);
    const OperandSpec& spec = contract.spec(i);
    if (i == output_ ? spec.zero_init : spec.zero_padding || spec.image) {
      clear(memory.type, before(i), placement);
    }
    if (memory.input) {
      const Tensor tensor = contents(contract, operands, i);
      transfer(memory.type, tensor.data(), dense(tensor, placement), before(i), placement, pool);
    }
    if (i == output_) placement_ = std::move(placement);
  }
}

std::byte* Stage::before(size_t memory) const {
  return &arena_[job_.memories[memory].before + job_.memories[memory].guard];
}

std::byte* Stage::after(size_t memory) const {
  return &arena_[job_.memories[memory].after + job_.memories[memory].guard];
}

std::optional<uint32_t> Stage::poison() const {
  const Memory& memory = job_.memories[output_];
  const size_t bits = bit_width(memory.type);
  // An 8-bit float has no NaN to spare for poison.
  if (bits < (is_float(memory.type) ? 16 : 8) || memory.input || memory.zeroed) return std::nullopt;
  return poison_word(memory.type, output_) >> (32 - bits);
}

Cause Stage::origin(uint32_t bits) const {
  if (job_.memories[output_].type != Type::f32) return {};
  for (const Type type : {Type::f32, Type::f16, Type::bf16}) {
    if (has_payload(bits, type, kLocalPoison)) return {Fault::read_early, {"local memory"}};
  }
  for (size_t i = 0; i < job_.memories.size(); ++i) {
    const Memory& memory = job_.memories[i];
    if (is_integer(memory.type) || !has_payload(bits, memory.type, poison_word(memory.type, i))) {
      continue;
    }
    const std::string& name = memory.name;
    if (memory.input) return {Fault::read_outside, {name}};
    return i == output_ && contract_.op->has_scalars ? Cause{Fault::c_read}
                                                     : Cause{Fault::read_early, {name}};
  }
  return {};
}

Tensor Stage::output(const Shape& shape) const {
  Tensor got = make_tensor(job_.memories[output_].type, shape);
  transfer(got.type, after(output_), placement_, got.data(), dense(got, placement_), pool_);
  return got;
}

// The first change among these bytes, which count from the start of the first guard.
Breach Stage::changed(size_t number, size_t from_byte, size_t to_byte) const {
  const Memory& memory = job_.memories[number];
  const std::byte *old = &arena_[memory.before], *now = &arena_[memory.after];
  if (!differ(old + from_byte, now + from_byte, to_byte - from_byte, pool_)) return {};
  const size_t byte = std::mismatch(old + from_byte, old + to_byte, now + from_byte).first - old;
  const auto elements = [&](size_t bytes) { return bytes * 8 / bit_width(memory.type); };
  const std::string& name = memory.name;
  if (byte < memory.guard) {
    return {Trespass::before_start, name, elements(memory.guard) - elements(byte)};
  }
  const size_t inside = byte - memory.guard;
  if (inside >= memory.bytes) {
    return {Trespass::past_end, name, elements(inside - memory.bytes + memory.device_bytes()),
            elements(memory.device_bytes())};
  }
  const size_t at = elements(memory.folding.unfolded(inside));
  if (number != output_) return {Trespass::input_changed, name, at};
  return {elements(inside) < placement_.first ? Trespass::before_offset : Trespass::gap, name, at};
}

Breach Stage::inspect_output() const {
  const Memory& memory = job_.memories[output_];
  const Type type = memory.type;
  const Placement& p = placement_;
  if (p.count == p.matrices() * p.rows * p.cols) return {};
  if (contract_.operands[output_].zero_padding) {
    const uint32_t zero = 0;
    transfer(type, &zero, {}, after(output_), p, pool_);
    for (size_t i = p.first; i < p.count; ++i) {
      const uint32_t bits = load_bits(after(output_), type, i);
      if (bits == 0 || decode(type, bits) == 0) continue;
      const size_t byte = i * bit_width(type) / 8;
      const size_t at = i + (memory.folding.unfolded(byte) - byte) * 8 / bit_width(type);
      return {Trespass::padding, memory.name, at, 0, decode(type, bits), bits};
    }
    return changed(output_, memory.guard, memory.guard + p.first * bit_width(type) / 8);
  }
  if (memory.is_image()) return {};  // A texel is written whole.
  transfer(type, before(output_), p, after(output_), p, pool_);
  return changed(output_, memory.guard, memory.guard + p.count * bit_width(type) / 8);
}

Breach Stage::inspect() const {
  for (size_t i = 0; i < job_.memories.size(); ++i) {
    const Memory& memory = job_.memories[i];
    const size_t end = memory.guarded_bytes();
    const bool is_written = i == output_ || i >= contract_.buffers();
    Breach breach = changed(i, is_written ? end - memory.guard : 0, end);
    if (!breach && is_written) breach = changed(i, 0, memory.guard);
    if (breach) return breach;
  }
  return inspect_output();
}

}  // namespace ulpscope
