#include "ulpscope/compare/run/trial.h"

#include "ulpscope/base/error.h"
#include "ulpscope/base/memory_limit.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/run/staging.h"

namespace ulpscope {
namespace {

void run_trial(Subject& subject, const Case& test, const ProblemSource& source, pthreadpool_t pool,
               Trial& trial) {
  Result& result = trial.result;
  const Contract& contract = subject.contract();
  if (const std::string reason = inadmissible(contract, test); !reason.empty()) {
    return conclude(result, Status::skip, printable(reason));
  }
  if (const Outcome ready = subject.prepare(test); ready.status != Status::pass) {
    return conclude(result, ready);
  }
  // The arena's pages are taken only as they are filled, when it is too late to refuse.
  if (subject.memories().arena_bytes() > memory_limit() / 3 * 2) throw std::bad_alloc();
  const Problem& problem = *(trial.problem = source(subject.recipe(test)));
  const Stage stage(contract, variables_of(contract, test), subject.memories(), problem.operands,
                    subject.arena(), pool);
  for (const bool again : {false, true}) {
    const Outcome outcome = subject.run();
    if (outcome.status != Status::pass) return conclude(result, outcome);
    Tensor got = stage.output(problem.expected.shape);
    Breach breach = stage.inspect();
    if (!outcome.reason.empty()) breach = {Trespass::reported, outcome.reason};
    const std::string hash =
        fingerprint(std::span{got.data(), storage_bytes(got.type, got.count())});
    if (again && hash == result.output_hash && !breach) return;

    Verdict verdict = judge(problem, subject.arithmetic(), got, pool,
                            {.poison = stage.poison(),
                             .origin = [&](uint32_t bits) { return stage.origin(bits); },
                             .breach = breach,
                             .second_run = again,
                             .striped = test.data == Data::scalars || is_extreme(test.data),
                             .thorough = test.data == Data::given});
    if (again && verdict.passed()) return;
    trial.got = std::move(got);
    result.output_hash = hash;
    conclude(result, std::move(verdict));
    if (result.status == Status::fail || subject.is_simulated()) return;
  }
}

}  // namespace

ProblemSource generated_problems(pthreadpool_t pool) {
  return [pool](const Recipe& recipe) {
    return std::make_shared<const Problem>(solve(generate(recipe, pool), pool));
  };
}

Trial try_case(Subject& subject, const Case& test, const ProblemSource& source,
               pthreadpool_t pool) {
  Trial trial{result_for(test, subject.name, subject.device)};
  const auto give_up = [&](std::string reason) {
    subject.free_memory();
    conclude(trial.result, Outcome{Status::skip, std::move(reason)});
  };
  try {
    run_trial(subject, test, source, pool, trial);
  } catch (const Shortage& shortage) {
    give_up(shortage.what());
  } catch (const std::bad_alloc&) {
    give_up("there is not enough memory for the case");
  }
  return trial;
}

}  // namespace ulpscope
