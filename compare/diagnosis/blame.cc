#include "ulpscope/compare/diagnosis/blame.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/run/audit.h"

namespace ulpscope {
namespace {

// The furthest edge of 32-bit arithmetic that an index into the operand passes, if any.
std::string edge_passed(const Contract& contract, const Case& test, size_t operand) {
  if (!contract.uses(operand)) return "";
  const Placement p = outline(contract, variables_of(contract, test), operand);
  const size_t last = p.position(p.rows - 1, p.cols - 1) + p.shift(p.matrices() - 1);
  const auto byte = size_t(double(last) / contract.operands[operand].density());
  if (last >> 31 != 0) return last >> 32 != 0 ? "2^32 elements" : "2^31 elements";
  if (byte >> 31 != 0) return byte >> 32 != 0 ? "2^32 bytes" : "2^31 bytes";
  return "";
}

std::string find_wrapped_index(Subject& subject, const Case& test, const Attempt& attempt) {
  constexpr int64_t kAlignment = 1024;
  const Contract& contract = subject.contract();
  Case near = test;
  std::vector<std::string> edges;
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    const std::string edge = edge_passed(contract, test, i);
    if (edge.empty()) continue;
    edges.push_back(fmt::format("{} reaches past {}", contract.op->operands[i], edge));
    const int64_t packed = packed_stride(contract, test.sizes, i);
    near.offsets[i] %= kAlignment;
    if (near.strides[i] != 0) near.strides[i] = packed + (near.strides[i] - packed) % kAlignment;
    for (int64_t& stride : near.stacks[i].strides) stride = stride > 0 ? kPacked : stride;
  }
  if (near == test) return "";
  subject.restart();
  if (attempt(subject, near).result.status != Status::pass) return "";
  return fmt::format(
      "it passes with its operands close together, and fails where {}: suspect an index that "
      "wraps at 32 bits",
      fmt::join(edges, " and "));
}

// Asks three times, since a race too may pass now and then.
bool depends_on_local_poison(const Subject& subject, const Case& test, const Attempt& attempt) {
  const auto clean = subject.with_clean_local_memory();
  const auto passes = [&] { return attempt(*clean, test).result.status == Status::pass; };
  return clean && passes() && passes() && passes();
}

// What became of the case elsewhere.
struct Witnesses {
  const Run& run;
  std::vector<std::string> facts = {};
  bool unoptimised_passes = false;
  bool other_passes = false, other_fails = false;
  bool arbiter_passes = false, arbiter_fails = false;

  // An arbiter that crashes or gives up shows nothing of the kernel.
  void hear(const Result& result, bool is_arbiter) {
    const bool passes = result.status == Status::pass;
    const bool fails = is_failure(result.status) &&
                       (is_arbiter ? result.verdict && result.verdict->rule != Rule::launch
                                   : result.verdict || result.phase == Action::run);
    if (!passes && !fails) return;
    facts.push_back(
        fmt::format("{} on {}", passes ? "passes" : "also fails", full_name(run, result.device)));
    (is_arbiter ? arbiter_passes : other_passes) |= passes;
    (is_arbiter ? arbiter_fails : other_fails) |= fails;
  }

  // Oclgrind clears memory, so its pass leaves open a value that is never set.
  [[nodiscard]] std::string_view suspect() const {
    if (arbiter_fails) return other_passes ? "undefined behaviour in the kernel" : "the kernel";
    if (arbiter_passes) {
      return unoptimised_passes ? "the driver's compiler, or a value that is never set"
                                : "the driver, or a value that is never set";
    }
    if (other_fails) return other_passes ? "undefined behaviour in the kernel" : "the kernel";
    if (unoptimised_passes) {
      return "the driver's compiler, or undefined behaviour in the kernel, such as a race";
    }
    return other_passes ? "the driver, or undefined behaviour in the kernel, such as a race" : "";
  }
};

}  // namespace

std::string gather_evidence(Subject& subject, const Case& test, bool repeats,
                            std::span<Subject* const> elsewhere, const Attempt& attempt,
                            const Run& run) {
  std::string evidence = repeats ? find_wrapped_index(subject, test, attempt) : "";
  if (!evidence.empty()) return evidence;
  const auto arbiter = suits_arbiter(test) ? subject.arbiter() : nullptr;
  const Result ruling = arbiter ? attempt(*arbiter, test).result : Result{};
  if (is_arbiters_report(ruling)) return ruling.reason + ": suspect the kernel";
  if (repeats && depends_on_local_poison(subject, test, attempt)) {
    return "it passes when local memory starts as zero: suspect a read of local memory that is "
           "never set";
  }
  if (!repeats) {
    return "it does not fail every time: suspect a race, memory that is never set, or the driver";
  }

  Witnesses witnesses{run};
  if (const auto unoptimised = subject.unoptimised()) {
    const Status status = attempt(*unoptimised, test).result.status;
    witnesses.unoptimised_passes = status == Status::pass;
    if (status == Status::pass || (is_failure(status) && status != Status::build_error)) {
      witnesses.facts.emplace_back(status == Status::pass ? "passes with -cl-opt-disable"
                                                          : "also fails with -cl-opt-disable");
    }
  }
  for (Subject* other : elsewhere) {
    if (other->device != ruling.device) witnesses.hear(attempt(*other, test).result, false);
  }
  witnesses.hear(ruling, true);
  if (witnesses.facts.empty()) return "";
  evidence = fmt::format("it {}", fmt::join(witnesses.facts, ", "));

  if (!witnesses.other_fails && !witnesses.arbiter_fails) {
    // Some drivers cut long loops short, and that can explain only a case with enough work.
    const std::string fault = work(test.sizes) >= 1000 ? subject.device_fault() : "";
    if (!fault.empty()) {
      return fmt::format("{}, and on this device {}: suspect the driver", evidence, fault);
    }
    if (const std::string licence = subject.licence(); !licence.empty()) {
      return fmt::format("{}; {}", evidence, licence);
    }
  }
  if (witnesses.suspect().empty()) {
    return evidence + ", which does not tell the kernel from the driver; a second driver would";
  }
  return fmt::format("{}: suspect {}", evidence, witnesses.suspect());
}

std::string find_dead_device(Subject& subject, const Result& failure) {
  const bool gave_output = failure.verdict && failure.verdict->rule != Rule::launch;
  // One more hang would cost a whole deadline.
  if (gave_output || failure.status == Status::timeout || subject.device_is_alive()) return "";
  return "a trivial kernel fails on this device too: suspect the driver or its installation";
}

}  // namespace ulpscope
