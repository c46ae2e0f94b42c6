// The bytes that a case is run on. Each memory lies in the arena twice: as it is before the run,
// and as it is after.
#pragma once

#include <string>
#include <vector>

#include <cstdint>
#include "ulpscope/base/folding.h"

namespace ulpscope {

// A buffer or an image.
struct Memory {
  Type type = Type::f32;
  size_t bytes = 0;              // What the kernel is given, unless it is folded.
  size_t guard = 0;              // Bytes before and after that, in a buffer.
  size_t width = 0, height = 0;  // Texels of an image. Zero for a buffer.
  size_t before = 0, after = 0;  // Where in the arena its contents are, guards included.
  // What a timed run transfers, or clears, each time.
  bool input = false, output = false, zeroed = false;
  std::string name;
  Folding folding;

  [[nodiscard]] bool is_image() const { return width != 0; }
  [[nodiscard]] size_t guarded_bytes() const { return bytes + 2 * guard; }
  [[nodiscard]] size_t device_bytes() const { return folding ? folding.extent : bytes; }
};

struct Memories {
  std::vector<Memory> memories;

  // Places `memory` in the arena after the others.
  void add(Memory memory);
  // The same, with room for `count` elements, and for a buffer with guards of whole `guard_unit`s.
  void add(Memory memory, size_t count, size_t guard_unit);
  [[nodiscard]] size_t arena_bytes() const;
  // What they take on a device, guards included.
  [[nodiscard]] size_t device_bytes() const;
};

// The least size of a guard.
constexpr size_t kGuardUnit = 4096;

// What local memory starts as: a NaN in f32, and in each half of it.
constexpr uint32_t kLocalPoison = 0x7FB57FB5;

// One for each buffer, an absent bias too. An image has no guards, and that holds for a 1-D one,
// since PoCL makes none of a sub-buffer.
Memories operand_memories(const Contract& contract, const Variables& variables, float beta,
                          size_t guard_unit);

}  // namespace ulpscope
