// What the subjects that are functions in this process have in common.
#pragma once

#include "ulpscope/compare/check_function.h"
#include "ulpscope/compare/run/plan.h"

namespace ulpscope {

// Throws an Error for a mistake in the options. It mentions only what the requirements do.
Contract contract_of(const FunctionCheckOptions& options);

// Its arena is plain memory, and the function works on each operand's `after`.
class HostSubject : public Subject {
 public:
  [[nodiscard]] const Contract& contract() const final { return contract_; }
  [[nodiscard]] Arithmetic arithmetic() const final;
  Outcome prepare(const Case& test) override;
  [[nodiscard]] const Memories& memories() const final { return memories_; }
  std::span<std::byte> arena() final { return arena_.bytes(); }
  Outcome run() final;

  // A plan of this subject alone, which is also noted in `run`.
  Plan plan(const Selection& selection, Run& run) const;

 protected:
  HostSubject(std::string label, std::string own_device, Contract contract, bool flush)
      : Subject(std::move(label), std::move(own_device)),
        contract_(std::move(contract)),
        flush_(flush) {}

  virtual Outcome call() = 0;

  const Contract contract_;
  const bool flush_;
  // Of the latest case.
  Recipe recipe_;
  Variables variables_ = {};
  Memories memories_;
  Tensor arena_;
};

}  // namespace ulpscope
