#include "ulpscope/base/arena.h"

#include <algorithm>

#include "ulpscope/base/placement.h"

namespace ulpscope {

void Memories::add(Memory memory) {
  constexpr size_t kCacheLine = 64;
  const size_t room = round_up(memory.guarded_bytes(), kCacheLine);
  memory.before = arena_bytes();
  memory.after = memory.before + room;
  memories.push_back(std::move(memory));
}

void Memories::add(Memory memory, size_t count, size_t guard_unit) {
  // A buffer cannot be empty.
  memory.bytes = storage_bytes(memory.type, std::max<size_t>(count, 1));
  if (memory.folding) memory.bytes = memory.folding.folded(memory.bytes - 1) + 1;
  if (!memory.is_image() && guard_unit != 0) {
    memory.guard = std::clamp<size_t>(memory.bytes / guard_unit, 1, 16) * guard_unit;
  }
  add(std::move(memory));
}

size_t Memories::arena_bytes() const {
  return memories.empty() ? 0 : 2 * memories.back().after - memories.back().before;
}

size_t Memories::device_bytes() const {
  size_t bytes = 0;
  for (const Memory& memory : memories) bytes += memory.device_bytes() + 2 * memory.guard;
  return bytes;
}

Memories operand_memories(const Contract& contract, const Variables& variables, float beta,
                          size_t guard_unit) {
  Memories all;
  for (size_t i = 0; i < contract.buffers(); ++i) {
    const OperandSpec& spec = contract.spec(i);
    const bool is_staged = contract.stages(i);
    const Placement p = is_staged ? stored_outline(contract, variables, i) : Placement{};
    const bool is_output = i == output_operand(contract.op);
    all.add({.type = spec.stored_type(),
             .width = p.width,
             .height = p.height,
             .input = is_staged && (!is_output || beta != 0),
             .output = is_output,
             .zeroed = spec.zero_init,
             .name = contract.buffer_name(i),
             .folding = is_staged ? folding_of(contract, variables, i) : Folding{}},
            p.count, spec.image1d ? 0 : guard_unit);
  }
  return all;
}

}  // namespace ulpscope
