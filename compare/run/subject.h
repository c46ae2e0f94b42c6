// Anything that computes. A kernel file, CLBlast and a C++ function are all checked through this.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ulpscope/base/arena.h"
#include "ulpscope/compare/problem/recipe.h"
#include "ulpscope/compare/run/result.h"
#include "ulpscope/compare/verdict/arithmetic.h"

namespace ulpscope {

struct Expectation;

// Something to check, whatever the device.
struct Implementation {
  KernelRecord record;
  std::string selector;  // What `--kernel` takes to select it again, if anything.
  Contract contract;
  // Throws an Error if it is described in a way that makes no sense for an admitted case.
  std::function<void(const Case&)> rehearse = [](const Case&) {};
  bool is_audited = false;  // Whether a few of its cases also run on its arbiter.
};

// How a step ended. `pass` says only that it was taken, and `fail` that it was refused.
struct Outcome {
  Status status = Status::pass;
  std::string reason;  // After a run that was taken: a faulty access that the device reported.
  std::optional<Action> phase;
};

// Sets the status, the reason and the phase of a result that has no output to judge.
void conclude(Result& result, Outcome outcome);

// How the reason starts when an arbiter has seen a faulty access.
constexpr std::string_view kArbiterReports = "Oclgrind reports ";
inline bool is_arbiters_report(const Result& result) {
  return result.reason.starts_with(kArbiterReports);
}

// Of each timed repetition: on the device, and on the host with transfers.
struct Samples {
  std::vector<double> seconds, with_transfers;
};

// One implementation on one device. One thread at a time uses the subjects of a device.
class Subject {
 public:
  Subject(std::string own_name, std::string own_device)
      : name(std::move(own_name)), device(std::move(own_device)) {}
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  const std::string name, device;
  [[nodiscard]] virtual const Contract& contract() const = 0;
  // The claim, with what the device and the build allow besides.
  [[nodiscard]] virtual Arithmetic arithmetic() const;

  // Gets ready for a case that the contract admits. What follows is about the latest such case.
  virtual Outcome prepare(const Case& test) = 0;
  [[nodiscard]] virtual const Memories& memories() const = 0;
  // What it will really compute with: alpha and beta may be narrowed on their way in.
  [[nodiscard]] virtual Recipe recipe(const Case& test) const;
  // This and the steps may throw a Shortage.
  virtual std::span<std::byte> arena() = 0;
  // Computes each memory's `after` from all the `before`s.
  virtual Outcome run() = 0;
  virtual Outcome time(Samples& /*samples*/) { return {Status::skip, "it cannot be timed"}; }
  // What someone else needs to run it, by file name.
  [[nodiscard]] virtual std::map<std::string, std::string> files() const { return {}; }
  // A C program that runs it and checks what is expected, if there can be one.
  virtual std::string standalone(const Expectation& /*expectation*/) { return ""; }

  // For evidence: the same code held to another contract, or built with no optimisation. Null if
  // there is no such thing.
  [[nodiscard]] virtual std::unique_ptr<Subject> under(const Contract& /*other*/) const {
    return {};
  }
  [[nodiscard]] virtual std::unique_ptr<Subject> unoptimised() const { return {}; }
  // The same, with local memory that starts as zero and not as poison. Null if it has none.
  [[nodiscard]] virtual std::unique_ptr<Subject> with_clean_local_memory() const { return {}; }
  // The same code on a simulator that checks each access. Null if there is none.
  [[nodiscard]] virtual std::unique_ptr<Subject> arbiter() const { return {}; }
  // Whether it is on such a simulator, where a second run would show nothing new.
  [[nodiscard]] virtual bool is_simulated() const { return false; }
  // Why this device may give wrong values and yet break no rule, if it may.
  [[nodiscard]] virtual std::string licence() const { return ""; }
  // A fault of the device that would spoil any long computation, if it has one.
  virtual std::string device_fault() { return ""; }

  // Whether the device still works, and starting afresh after stray writes may have damaged it.
  virtual bool device_is_alive() { return true; }
  virtual void restart() {}
  // Gives back the memory that earlier cases took.
  virtual void free_memory() {}
};

// One device, with a subject for each implementation of a plan, or null where it is left out.
using Station = std::vector<std::unique_ptr<Subject>>;

}  // namespace ulpscope
