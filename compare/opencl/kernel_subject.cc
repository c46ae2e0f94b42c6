#include "ulpscope/compare/opencl/kernel_subject.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/probe/device_probe.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/gpu/binding.h"
#include "ulpscope/gpu/limits.h"

namespace ulpscope {
namespace {

std::string refusal(const Job& job, const Reply& reply, const std::string& driver_output) {
  std::string text = reply.error;
  if (reply.launch != kNoLaunch) {
    const Launch& launch = job.launches[reply.launch];
    text += fmt::format(
        " for {} with global size {} and local size {}", launch.kernel,
        fmt::join(launch.global, "x"),
        launch.local.empty() ? "unset" : fmt::format("{}", fmt::join(launch.local, "x")));
    const auto divides = [](size_t global, size_t local) { return global % local == 0; };
    if (!launch.local.empty() && !std::ranges::equal(launch.global, launch.local, divides)) {
      text += "; round the global size up with roundup(), or rule such sizes out with requires";
    }
  }
  return driver_output.empty() ? text : text + "\nthe driver printed: " + driver_output;
}

std::string describe(const Job& job, const Argument& argument) {
  switch (argument.kind) {
    case ArgumentKind::memory:
      return job.memories[argument.number].name;
    case ArgumentKind::local:
      return fmt::format("{} bytes of local memory", argument.number);
    case ArgumentKind::null:
      return "a null buffer";
    case ArgumentKind::sampler:
      return "a sampler: unnormalised, clamp, nearest";
    default:
      return fmt::format("{} bytes, 0x{:02x}", argument.bytes.size(),
                         fmt::join(argument.bytes.rbegin(), argument.bytes.rend(), ""));
  }
}

std::string describe(const Kernel& kernel, const Job& job) {
  std::string text = fmt::format("build options: -cl-kernel-arg-info {}\n", kernel.options);
  for (size_t i = 0; i < job.memories.size(); ++i) {
    const Memory& memory = job.memories[i];
    if (!kernel.contract.uses(i)) continue;
    text += fmt::format("{}: {} {}\n", memory.name, name(memory.type),
                        memory.is_image()
                            ? fmt::format("RGBA image of {}x{}", memory.width, memory.height)
                            : fmt::format("buffer of {} bytes", memory.bytes));
  }
  for (const Launch& launch : job.launches) {
    text += fmt::format("\nlaunch {}, global [{}], local [{}]\n", launch.kernel,
                        fmt::join(launch.global, ", "), fmt::join(launch.local, ", "));
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      text += fmt::format("  argument {}: {}\n", i, describe(job, launch.arguments[i]));
    }
  }
  return text;
}

Variables variables_on(const Device& device, const Contract& contract, const Case& test) {
  Variables variables = variables_of(contract, test);
  variables[kComputeUnitsSlot] = int64_t(device.compute_units);
  return variables;
}

Job job_for(const Kernel& kernel, const Build& build, const Device& device, const Case& test) {
  const Recipe recipe = recipe_of(kernel.contract, test);
  return make_job(kernel, build, device, variables_on(device, kernel.contract, test), recipe.alpha,
                  recipe.beta);
}

// Runs a kernel file's launches in the device's worker.
class LaunchedSubject : public Subject {
 public:
  LaunchedSubject(std::shared_ptr<const Kernel> kernel, Session& session)
      : Subject(kernel->name, session.device().name),
        kernel_(std::move(kernel)),
        session_(session) {}

  [[nodiscard]] const Contract& contract() const override { return kernel_->contract; }

  [[nodiscard]] Arithmetic arithmetic() const override {
    const Device& own = session_.device();
    const auto has = [&](std::string_view option) {
      return kernel_->options.find(option) != std::string::npos;
    };
    const bool fast = has("-cl-fast-relaxed-math");
    const bool flush = fast || has("-cl-denorms-are-zero") || has("-cl-unsafe-math-optimizations");
    Arithmetic arithmetic = Subject::arithmetic();
    arithmetic.flush_f32 |= flush || !own.f32_subnormals;
    arithmetic.flush_f16 |= flush || !own.f16_subnormals;
    arithmetic.finite_only |= fast || has("-cl-finite-math-only");
    // An embedded-profile device may know no rounding but toward zero.
    if (!(arithmetic.claim.accumulate == Accumulate::f16 ? own.f16_rounds_to_nearest
                                                         : own.f32_rounds_to_nearest)) {
      arithmetic.claim.rounding = Rounding::truncate;
    }
    return arithmetic;
  }

  Outcome prepare(const Case& test) override try {
    test_ = test;
    job_ = {};
    if (const std::string reason = unsupported(*kernel_, session_.device()); !reason.empty()) {
      return {Status::skip, printable(reason)};
    }
    const Build& build = session_.build(program());
    if (!build.error.empty()) return {Status::build_error, build.error};
    check(build);
    job_ = job_for(*kernel_, build, session_.device(), test);
    const std::string limit = exceeded({});
    return {limit.empty() ? Status::pass : Status::skip, limit};
  } catch (const WorkerLost& lost) {
    return outcome_of(lost);
  }

  [[nodiscard]] const Memories& memories() const override { return job_; }
  std::span<std::byte> arena() override { return session_.arena(job_); }

  Outcome run() override try {
    const Reply reply = session_.run(program(), job_, work(test_.sizes));
    const std::string printed = session_.driver_output();
    if (reply.code == 0) {
      const bool is_report = session_.device().checks_accesses() && !printed.empty();
      return {Status::pass, is_report ? "Oclgrind reports a fault\n" + printed : ""};
    }
    if (const std::string limit = exceeded(reply); !limit.empty()) return {Status::skip, limit};
    // A refused launch harms nothing. After any other error the context may be beyond use.
    if (reply.code != kInvalidWorkGroupSize && reply.code != kInvalidWorkItemSize) restart();
    return {Status::fail, refusal(job_, reply, printed)};
  } catch (const WorkerLost& lost) {
    return outcome_of(lost);
  }

  Outcome time(Samples& samples) override try {
    const Reply reply = session_.time(program(), job_, work(test_.sizes));
    samples = {reply.seconds, reply.transfer_seconds};
    if (reply.code == 0) return {};
    restart();
    return {Status::fail, reply.error + " while timing"};
  } catch (const WorkerLost& lost) {
    return outcome_of(lost);
  }

  [[nodiscard]] std::map<std::string, std::string> files() const override {
    return {{"launch.txt", describe(*kernel_, job_)}};
  }

  std::string device_fault() override try {
    return loop_fault(session_);
  } catch (const WorkerLost&) {
    return "a plain loop crashes or hangs";
  }

  bool device_is_alive() override { return session_.is_alive(); }
  void restart() override { session_.abandon(); }

 protected:
  virtual void check(const Build& /*build*/) const {}

  std::shared_ptr<const Kernel> kernel_;
  Session& session_;
  Job job_;

 private:
  [[nodiscard]] Program program() const { return {kernel_->source, kernel_->options}; }

  std::string exceeded(const Reply& refusal) {
    const Device& own = session_.device();
    return exceeded_limit(*kernel_, session_.build(program()), own,
                          variables_on(own, contract(), test_), job_, refusal);
  }

  Case test_;
};

class ClblastSubject : public LaunchedSubject {
 public:
  using LaunchedSubject::LaunchedSubject;

  // Its output is cleared only so that it can be verified, and that is not held against it.
  Outcome time(Samples& samples) override {
    for (Memory& memory : job_.memories) memory.zeroed = false;
    return LaunchedSubject::time(samples);
  }
};

class SourceSubject : public LaunchedSubject {
 public:
  using LaunchedSubject::LaunchedSubject;

  [[nodiscard]] std::map<std::string, std::string> files() const override {
    std::map<std::string, std::string> all = LaunchedSubject::files();
    all.insert({{"kernel.toml", kernel_->toml}, {"kernel.cl", kernel_->source}});
    return all;
  }

  [[nodiscard]] std::unique_ptr<Subject> under(const Contract& other) const override {
    const auto changed = std::make_shared<Kernel>(*kernel_);
    changed->contract = other;
    return std::make_unique<SourceSubject>(changed, session_);
  }

  [[nodiscard]] std::unique_ptr<Subject> unoptimised() const override {
    const auto changed = std::make_shared<Kernel>(*kernel_);
    changed->options += " -cl-opt-disable";
    return std::make_unique<SourceSubject>(changed, session_);
  }

 private:
  void check(const Build& build) const override { require_fit(*kernel_, build); }
};

}  // namespace

std::unique_ptr<Subject> subject_of(const Kernel& kernel, Session& session) {
  const std::shared_ptr<const Kernel> borrowed(std::shared_ptr<void>(), &kernel);
  if (kernel.source.empty()) return std::make_unique<ClblastSubject>(borrowed, session);
  return std::make_unique<SourceSubject>(borrowed, session);
}

void rehearse(const Kernel& kernel, const Case& test) {
  job_for(kernel, {}, {.compute_units = 16}, test);
}

Outcome outcome_of(const WorkerLost& lost) {
  return {lost.timed_out ? Status::timeout : Status::crash, lost.what(), lost.action};
}

}  // namespace ulpscope
