#include "ulpscope/compare/run/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/run/staging.h"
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

void run_trial(Session& session, const Kernel& kernel, const Case& test,
               const ProblemSource& source, pthreadpool_t pool, Trial& trial) {
  Result& result = trial.result;
  const Device& device = session.device();
  for (const std::string& reason : {unsupported(kernel, device), inadmissible(kernel, test)}) {
    if (!reason.empty()) return conclude(result, Status::skip, printable(reason));
  }
  const Program program = program_of(kernel);
  const Build build = session.build(program);
  if (!build.error.empty()) return conclude(result, Status::build_error, build.error);
  require_fit(kernel, build);

  Variables variables = variables_of(kernel, test);
  variables[kComputeUnitsSlot] = int64_t(device.compute_units);
  const Recipe recipe = recipe_of(kernel, test);
  const Job& job = trial.job =
      make_job(kernel, build, device, variables, recipe.alpha, recipe.beta);
  std::string limit = exceeded_limit(kernel, build, device, variables, job);
  if (!limit.empty()) return conclude(result, Status::skip, limit);

  const Problem& problem = *(trial.problem = source(recipe));
  const Stage stage(kernel, variables, job, problem.operands, session.arena(job), pool);
  for (const bool again : {false, true}) {
    const Reply reply = session.run(program, job, work(test.sizes));
    const std::string printed = session.driver_output();
    if (reply.code != 0) {
      limit = exceeded_limit(kernel, build, device, variables, job, reply);
      if (!limit.empty()) return conclude(result, Status::skip, limit);
      // A refused launch harms nothing. After any other error the context may be beyond use.
      if (reply.code != kInvalidWorkGroupSize && reply.code != kInvalidWorkItemSize) {
        session.abandon();
      }
      return conclude(result, {Rule::launch, refusal(job, reply, printed)});
    }
    Tensor got = stage.output(problem.expected.shape);
    Breach breach = stage.inspect();
    if (device.checks_accesses() && !printed.empty()) {
      breach = {Rule::stray_access, "Oclgrind reports a fault\n" + printed};
    }
    const std::string hash = fingerprint(got.bytes());
    if (again && hash == result.output_hash && breach.rule == Rule::none) return;

    Verdict verdict = judge(problem, arithmetic_of(kernel, device), got, pool,
                            {stage.poison(), test.data == Data::given});
    // These kinds of data differ from line to line, and so make patterns of their own.
    const bool is_striped = test.data == Data::scalars || is_extreme(test.data);
    if (is_striped && verdict.rule != Rule::unwritten) verdict.where.clear();
    if (verdict.wrong != 0 && verdict.rule != Rule::unwritten) {
      const std::string origin = stage.origin(verdict.worst[0].got_bits);
      if (!origin.empty()) set_cause({origin}, verdict);
    }
    if (breach.rule != Rule::none) {
      verdict.rule = breach.rule;
      verdict.reason = breach.reason;
      verdict.where.clear();
      set_cause({}, verdict);
    }
    if (again && verdict.passed()) return;
    if (again) {
      verdict.rule = Rule::repeatability;
      verdict.reason = "it passed once and then failed, as a race does: " + verdict.reason;
    }
    trial.got = std::move(got);
    result.output_hash = hash;
    conclude(result, std::move(verdict));
    if (result.status == Status::fail) return;
  }
}

}  // namespace

ProblemSource generated_problems(pthreadpool_t pool) {
  return [pool](const Recipe& recipe) {
    return std::make_shared<const Problem>(solve(generate(recipe, pool), pool));
  };
}

Trial try_case(Session& session, const Kernel& kernel, const Case& test,
               const ProblemSource& source, pthreadpool_t pool) {
  Trial trial{{to_string(test), kernel.name, session.device().name}};
  try {
    run_trial(session, kernel, test, source, pool, trial);
  } catch (const WorkerLost& lost) {
    record_loss(lost, trial.result);
  } catch (const std::bad_alloc&) {
    conclude(trial.result, Status::skip, "this machine has too little memory for the case");
  }
  return trial;
}

Arithmetic arithmetic_of(const Kernel& kernel, const Device& device) {
  const auto has = [&](std::string_view option) {
    return kernel.options.find(option) != std::string::npos;
  };
  const bool fast = has("-cl-fast-relaxed-math");
  const bool flush = fast || has("-cl-denorms-are-zero") || has("-cl-unsafe-math-optimizations");
  Arithmetic arithmetic{kernel.claim, flush || !device.f32_subnormals,
                        flush || !device.f16_subnormals,
                        fast || has("-cl-finite-math-only") || kernel.finite_only};
  for (const OperandSpec& spec : kernel.operands) {
    (&spec == &kernel.operands.back() ? arithmetic.image_output : arithmetic.image_input) |=
        spec.image;
    arithmetic.flush_f32 |= spec.image && spec.type == Type::f32;
  }
  // An embedded-profile device may know no rounding but toward zero.
  if (!(kernel.claim.accumulate == Accumulate::f16 ? device.f16_rounds_to_nearest
                                                   : device.f32_rounds_to_nearest)) {
    arithmetic.claim.rounding = Rounding::truncate;
  }
  return arithmetic;
}

void record_loss(const WorkerLost& lost, Result& result) {
  conclude(result, lost.timed_out ? Status::timeout : Status::crash, lost.what());
  result.phase = name(lost.action);
  result.verdict.reset();
  result.output_hash.clear();
}

DeviceRecord record_of(const Device& device) {
  return {device.name, device.platform, device.version, device.driver_version, device.kind};
}

KernelRecord record_of(const Kernel& kernel) {
  return {kernel.name, kernel.hash, printable(kernel.options),
          kernel.op == Op::expand ? std::string(name(kernel.mode)) : describe(kernel.claim)};
}

}  // namespace ulpscope
