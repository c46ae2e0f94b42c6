#include "ulpscope/tools/rounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ulpscope/base/error.h"
#include "ulpscope/base/form_name.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {
namespace {

// About a GiB, in memory and as JSON.
constexpr size_t kMaxResults = 1'000'000;

// The results of the run that is being resumed, by kernel and case.
using Earlier = std::unordered_multimap<std::string, Result>;

std::vector<Result> take(Earlier& earlier, const Plan& plan) {
  std::vector<Result> results;
  for (size_t i = 0; i < plan.tasks.size() && !earlier.empty(); ++i) {
    const Task& task = plan.tasks[i];
    const std::string key = plan.kernels[task.kernel].record.name + ' ' + to_string(task.test);
    while (auto found = earlier.extract(key)) results.push_back(std::move(found.mapped()));
  }
  return results;
}

// Kernels that gave no output, or devices that were given up, will do no better with another seed.
bool is_hopeless(const Round& round, const std::vector<Result>& results) {
  if (!round.is_forms) {
    return std::ranges::none_of(results, [](const Result& r) { return bool(r.verdict); });
  }
  return !results.empty() && tally(results).count(Status::not_run) == results.size();
}

}  // namespace

double parse_duration(const std::string& text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr double kSeconds[] = {1, 60, 3600, 86400};
  std::string_view rest = trim(text);
  double seconds = rest.empty() ? NAN : 0;
  while (!rest.empty()) {
    const size_t end = std::min(rest.find_first_of(kUnits), rest.size());
    const double amount = parse_number<double>(trim(rest.substr(0, end))).value_or(NAN);
    const bool is_bare = end == rest.size();
    // In "1h30" the 30 could be minutes.
    const bool is_clear = amount >= 0 && (!is_bare || rest == trim(text));
    seconds += !is_clear ? NAN : is_bare ? amount : amount * kSeconds[kUnits.find(rest[end])];
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  if (!std::isfinite(seconds)) {
    throw Error(fmt::format("bad duration '{}'; give one such as 90s, 10m or 1h30m", text));
  }
  return seconds;
}

Round::Round(std::vector<Kernel> chosen, const Selection& selection)
    : kernels(std::move(chosen)),
      plan(make_plan(implementations_of(kernels), selection)),
      is_forms(std::ranges::all_of(kernels, is_form_name, &Kernel::name)) {}

void Rounds::run(const Round& round, std::vector<Result>& results) const {
  if (round.is_forms) return run_forms(round.plan, round.kernels, sessions, forms, hooks, results);
  run_on_devices(round.plan, round.kernels, sessions, forms.deadlines, forms.jobs, hooks, pool,
                 results);
}

void Rounds::run_for(double seconds, const Round& first,
                     const std::function<std::unique_ptr<Round>(uint64_t seed)>& make, Run& whole) {
  Earlier earlier;
  for (Result& result : std::exchange(whole.results, {})) {
    std::string key = result.kernel + ' ' + result.test;
    if (result.named) earlier.emplace(std::move(key), std::move(result));
  }
  std::unordered_set<std::string> recorded;
  whole.kernels.clear();
  const auto keep = [&](const Round& round, std::vector<Result>& results) {
    std::unordered_set<std::string_view> reached;
    for (const Result& result : results) reached.insert(result.kernel);
    for (const KernelRecord& record : round.plan.records) {
      const bool is_named = &round == &first || reached.contains(record.name);
      if (is_named && recorded.insert(record.name).second) whole.kernels.push_back(record);
    }
    std::ranges::move(results, std::back_inserter(whole.results));
  };

  hooks.is_over = [seconds, watch = Stopwatch()] { return watch.seconds() >= seconds; };
  std::unique_ptr<Round> later;
  for (const Round* round = &first; round != nullptr; round = later.get()) {
    std::vector<Result> results = take(earlier, round->plan);
    const bool was_begun = !results.empty();
    try {
      run(*round, results);
    } catch (...) {
      keep(*round, results);
      for (auto& entry : earlier) whole.results.push_back(std::move(entry.second));
      throw;
    }
    const bool is_last = is_hopeless(*round, results);
    keep(*round, results);
    // Every result of the run that is being resumed is taken up, even when the time is.
    if (is_last || (hooks.is_over() && (earlier.empty() || !was_begun))) break;
    if (whole.results.size() >= kMaxResults) {
      return warn(fmt::format("Stopped at {} results. To go on, start again with --seed {}.\n",
                              whole.results.size(), round->plan.seed + 1));
    }
    later = make(round->plan.seed + 1);
  }
}

}  // namespace ulpscope
