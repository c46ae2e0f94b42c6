// The first layer: laying operands out among poison and guards, and seeing what became of those.
#pragma once

#include <optional>
#include <span>

#include "ulpscope/base/arena.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/compare/verdict/judge.h"

namespace ulpscope {

class Stage {
 public:
  // Fills each memory's `before`. The arguments outlive this.
  Stage(const Contract& contract, const Variables& variables, const Memories& job,
        const Operands& operands, std::span<std::byte> arena, pthreadpool_t pool);

  // What output elements start as, where every one starts alike.
  [[nodiscard]] std::optional<uint32_t> poison() const;

  // Where a NaN in the output came from, if it kept the payload of some memory's poison.
  [[nodiscard]] Cause origin(uint32_t bits) const;

  // After a run, first take the output and then inspect, which overwrites it.
  [[nodiscard]] Tensor output(const Shape& shape) const;
  [[nodiscard]] Breach inspect() const;

 private:
  [[nodiscard]] std::byte* before(size_t memory) const;
  [[nodiscard]] std::byte* after(size_t memory) const;
  [[nodiscard]] Breach changed(size_t memory, size_t from_byte, size_t to_byte) const;
  [[nodiscard]] Breach inspect_output() const;

  const Contract& contract_;
  const Memories& job_;
  std::span<std::byte> arena_;
  pthreadpool_t pool_;
  size_t output_;
  Placement placement_;  // The output's.
};

}  // namespace ulpscope
