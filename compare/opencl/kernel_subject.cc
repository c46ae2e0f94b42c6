#include "ulpscope/compare/opencl/kernel_subject.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/probe/device_probe.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/gpu/binding.h"
#include "ulpscope/gpu/job_text.h"
#include "ulpscope/gpu/limits.h"
#include "ulpscope/gpu/oclgrind.h"
#include "ulpscope/gpu/source.h"
#include "ulpscope/gpu/standalone.h"

namespace ulpscope {
namespace {

constexpr char kUnoptimised[] = " -cl-opt-disable";

Variables variables_on(const Device& device, const Contract& contract, const Case& test) {
  Variables variables = variables_of(contract, test);
  variables[kComputeUnitsSlot] = int64_t(device.compute_units);
  return variables;
}

// The case's recipe, with alpha and beta as the narrowest parameter that takes each holds it.
Recipe passed_recipe(const Kernel& kernel, const Build& build, const Case& test) {
  Recipe recipe = recipe_of(kernel.contract, test);
  for (const LaunchSpec& launch : kernel.launches) {
    const auto found = build.signatures.find(launch.kernel);
    for (size_t i = 0; i < launch.arguments.size() && found != build.signatures.end(); ++i) {
      const ArgumentKind kind = launch.arguments[i].kind;
      if (kind != ArgumentKind::alpha && kind != ArgumentKind::beta) continue;
      float& scalar = kind == ArgumentKind::alpha ? recipe.alpha : recipe.beta;
      scalar = as_passed(scalar, found->second.parameters[i]);
    }
  }
  return recipe;
}

bool mentions(const Kernel& kernel, std::string_view word) {
  const auto has = [&](const std::string& source) {
    return has_word(blank_comments(source), word);
  };
  return has(kernel.source) ||
         std::ranges::any_of(kernel.other_sources, [&](auto& entry) { return has(entry.second); });
}

// Runs a kernel file's launches in the device's worker.
class LaunchedSubject : public Subject {
 public:
  LaunchedSubject(std::shared_ptr<const Kernel> kernel, Session& session)
      : Subject(kernel->name, session.device().name),
        kernel_(std::move(kernel)),
        session_(session),
        computes_in_half_(session.device().has_extension("cl_khr_fp16") &&
                          mentions(*kernel_, "cl_khr_fp16")) {}

  [[nodiscard]] const Contract& contract() const override { return kernel_->contract; }

  [[nodiscard]] Arithmetic arithmetic() const override {
    const Device& own = session_.device();
    const auto has = [&](std::string_view option) {
      return kernel_->options.find(option) != std::string::npos;
    };
    const bool fast = has("-cl-fast-relaxed-math");
    const bool flush = fast || has("-cl-denorms-are-zero") || has("-cl-unsafe-math-optimizations");
    // vload_half and vstore_half keep subnormals and infinities in the full profile, whatever half
    // arithmetic does. In the embedded one they may flush.
    const Device::Floats halves = computes_in_half_ ? own.f16 : Device::Floats{};
    Arithmetic arithmetic = Subject::arithmetic();
    for (const ScratchSpec& scratch : kernel_->scratch) {
      arithmetic.flush_f32 |= scratch.image1d && scratch.type == Type::f32;
    }
    arithmetic.flush_f32 |= flush || !own.f32.subnormals;
    arithmetic.flush_f16 |= flush || own.is_embedded || !halves.subnormals;
    arithmetic.claim.finite |=
        fast || has("-cl-finite-math-only") || !own.f32.specials || !halves.specials;
    // Where there is no rounding to nearest, the default is toward zero.
    arithmetic.truncate_f16 = !own.f16.rounds_to_nearest;
    // A kernel's own code may truncate at every step too, and exact data still shows lost bits.
    if (!own.f32.rounds_to_nearest || arithmetic.claim.rounding == Rounding::truncate) {
      arithmetic.claim.rounding = Rounding::toward_zero;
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
    if (const std::string limit = exceeded_limit(build); !limit.empty()) {
      return {Status::skip, limit};
    }
    if (!build.error.empty()) return {Status::build_error, build.error};
    check(build);
    recipe_ = passed_recipe(*kernel_, build, test);
    job_ = make_job(*kernel_, build, session_.device(),
                    variables_on(session_.device(), contract(), test), recipe_.alpha, recipe_.beta);
    job_.local_word = local_word_;
    const std::string limit = exceeded({});
    return {limit.empty() ? Status::pass : Status::skip, limit};
  } catch (const WorkerLost& lost) {
    return outcome_of(lost);
  } catch (const CannotPass& unfit) {
    return {Status::skip, printable(unfit.what())};
  }

  [[nodiscard]] Recipe recipe(const Case& /*test*/) const override { return recipe_; }
  [[nodiscard]] const Memories& memories() const override { return job_; }
  std::span<std::byte> arena() override { return session_.arena(job_); }

  Outcome run() override try {
    const Reply reply = session_.run(program(), job_, work(test_.sizes));
    const std::string printed = session_.driver_output();
    if (reply.code == 0) return is_simulated() ? simulated() : Outcome{};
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
  } catch (const Shortage& shortage) {
    return {Status::skip, shortage.what()};
  }

  [[nodiscard]] std::map<std::string, std::string> files() const override {
    return {{"launch.txt", describe(*kernel_, job_)}};
  }

  std::string device_fault() override try {
    return loop_fault(session_);
  } catch (const WorkerLost&) {
    return "a plain loop crashes or hangs";
  } catch (const Shortage&) {
    return "";
  }

  [[nodiscard]] bool is_simulated() const override { return session_.device().checks_accesses(); }

  [[nodiscard]] std::string licence() const override {
    if (!(session_.device().is_embedded || computes_in_half_) || !mentions(*kernel_, "mad")) {
      return "";
    }
    return "the kernel calls mad, which OpenCL lets give any value in half or in the embedded "
           "profile: try fma";
  }

  bool device_is_alive() override { return session_.is_alive(); }
  void restart() override { session_.abandon(); }
  void free_memory() override { session_.free_memory(); }

 protected:
  virtual void check(const Build& /*build*/) const {}

  [[nodiscard]] Program program() const {
    return program_for(*kernel_, variables_on(session_.device(), contract(), test_));
  }

  std::shared_ptr<const Kernel> kernel_;
  Session& session_;
  Job job_;
  uint32_t local_word_ = kLocalPoison;

 private:
  std::string exceeded(const Reply& refusal) {
    const Device& own = session_.device();
    return exceeded_limit(*kernel_, session_.build(program()), own,
                          variables_on(own, contract(), test_), job_, refusal);
  }

  // A report counts only if it stands without optimisation, which can add accesses of its own.
  Outcome simulated() {
    std::string fault;
    for (const bool again : {false, true}) {
      Program plain = program();
      plain.options += kUnoptimised;
      if (again && session_.run(plain, job_, work(test_.sizes)).code != 0) {
        return {Status::skip, "Oclgrind cannot run the kernel without optimisation"};
      }
      const std::string printed = session_.start_of_driver_output();
      if (const std::string limit = oclgrind_limit(printed); !limit.empty()) {
        return {Status::skip, "Oclgrind cannot simulate the kernel: " + limit};
      }
      fault = oclgrind_fault(printed, kernel_->source);
      if (fault.empty()) return {};
    }
    return {Status::pass, std::string(kArbiterReports) + fault};
  }

  bool computes_in_half_;
  Case test_;
  Recipe recipe_;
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
    all.insert(kernel_->other_sources.begin(), kernel_->other_sources.end());
    return all;
  }

  std::string standalone(const Expectation& expectation) override {
    return standalone_program(program(), session_.device(), job_,
                              expectation.elements.empty() ? std::span<std::byte>() : arena(),
                              expectation);
  }

  [[nodiscard]] std::unique_ptr<Subject> under(const Contract& other) const override {
    const auto changed = std::make_shared<Kernel>(*kernel_);
    changed->contract = other;
    return std::make_unique<SourceSubject>(changed, session_);
  }

  [[nodiscard]] std::unique_ptr<Subject> unoptimised() const override {
    const auto changed = std::make_shared<Kernel>(*kernel_);
    changed->options += kUnoptimised;
    return std::make_unique<SourceSubject>(changed, session_);
  }

  [[nodiscard]] std::unique_ptr<Subject> with_clean_local_memory() const override {
    if (!mentions(*kernel_, "local") && !mentions(*kernel_, "__local")) return {};
    auto clean = std::make_unique<SourceSubject>(kernel_, session_);
    clean->local_word_ = 0;
    return clean;
  }

  [[nodiscard]] std::unique_ptr<Subject> arbiter() const override {
    Session* const simulator = session_.arbiter();
    if (simulator == nullptr) return nullptr;
    // Oclgrind builds nothing as OpenCL C 3.0, of which most such kernels use only the older part.
    constexpr std::string_view kLatest = "-cl-std=CL3.0";
    const auto changed = std::make_shared<Kernel>(*kernel_);
    if (const size_t at = changed->options.find(kLatest); at != std::string::npos) {
      changed->options.erase(at, kLatest.size());
    }
    return std::make_unique<SourceSubject>(changed, *simulator);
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

void rehearse(const Kernel& kernel, const Case& test) try {
  make_job(kernel, {}, {}, variables_on({.compute_units = 16}, kernel.contract, test), 1, 0);
} catch (const CannotPass&) {
  return;  // It will be a skip.
}

Outcome outcome_of(const WorkerLost& lost) {
  return {lost.timed_out ? Status::timeout : Status::crash, lost.what(), lost.action};
}

}  // namespace ulpscope
