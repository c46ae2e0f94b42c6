// From failing forms to their triggers.
#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "ulpscope/base/form_name.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/threads.h"
#include "ulpscope/compare/opencl/forms.h"

namespace ulpscope {
namespace {

// The failures of one form on one device that are alike.
struct Suspect {
  forms::Form form;
  std::vector<Result*> results;
  std::optional<size_t> trigger;

  [[nodiscard]] const Result& first() const { return *results[0]; }
};

struct Trigger {
  const Result* like;
  forms::Form dropped;  // With the values that the suspect had.
  forms::Form form;
  bool is_whole;  // Whether time was left to try all.
  Case test;      // That `form` fails.

  [[nodiscard]] bool is_like(const Result& other) const {
    return like->device == other.device && fails_alike(*like, other);
  }
};

// The quickest to reduce come first: the plainest, and hangs last.
std::vector<Suspect> suspects_in(std::vector<Result>& results) {
  using Key = std::tuple<std::string_view, std::string_view, Status, std::optional<Action>>;
  std::map<Key, std::vector<Result*>> groups;
  for (Result& result : results) {
    // A device that does not open has seen nothing of the form.
    if (is_form_name(result.kernel) && is_failure(result.status) && !result.known &&
        result.reduced.empty() && result.phase != Action::open) {
      groups[{result.device, result.kernel, result.status, result.phase}].push_back(&result);
    }
  }
  std::vector<Suspect> suspects;
  suspects.reserve(groups.size());
  for (auto& [key, members] : groups) {
    suspects.push_back({forms::parse_form(std::get<1>(key)), std::move(members)});
  }
  std::ranges::stable_sort(suspects, {}, [](const Suspect& s) {
    return std::pair(s.first().status == Status::timeout, s.form.complexity());
  });
  return suspects;
}

// Nothing if it does not fail again in a fresh worker. `may_go_on` is asked before each attempt.
std::optional<Trigger> reduce(const Suspect& suspect, Desk& desk, size_t device,
                              const ProblemSource& problems,
                              const std::function<bool()>& may_go_on) {
  std::map<forms::Form, std::optional<Case>> tried;
  bool is_whole = true;
  const forms::Predicate fails = [&](const forms::Form& form) {
    if (!tried.contains(form)) {
      if (form != suspect.form && !may_go_on()) return is_whole = false;
      tried[form] = find_failure(desk, device, form, suspect.first(), problems);
    }
    return tried[form].has_value();
  };
  const forms::Form dropped = forms::drop_parameters(suspect.form, fails);
  if (!fails(dropped)) return std::nullopt;
  const forms::Form form = forms::simplify_values(dropped, fails);
  return Trigger{&suspect.first(), dropped, form, is_whole, tried[form].value_or(Case{})};
}

// The plainest trigger that this one is alike to.
const Trigger& representative(const Trigger& trigger, const std::vector<Trigger>& all) {
  const auto rank = [](const Trigger& t) { return std::pair(t.form.complexity(), t.form); };
  const Trigger* best = &trigger;
  for (const Trigger& other : all) {
    if (other.is_like(*trigger.like) && forms::is_alike(trigger.form, other.form) &&
        rank(other) < rank(*best)) {
      best = &other;
    }
  }
  return best == &trigger ? trigger : representative(*best, all);
}

}  // namespace

void reduce_forms(const Sessions& devices, const FormOptions& options,
                  const ProblemSource& problems, const std::function<void()>& progress,
                  std::vector<Result>& results) {
  std::vector<Suspect> suspects = suspects_in(results);
  // A hang would cost a whole deadline at each step. Only the reduced form is given all of it.
  constexpr double kPatience = 5;
  Deadlines brief = options.deadlines;
  if (brief.run == 0) brief = {brief.build != 0 ? brief.build : brief.setup(), kPatience};
  std::vector<Desk> desks;
  while (desks.size() < job_count(devices, options.jobs)) desks.emplace_back(devices, brief);

  std::vector<Trigger> triggers;
  std::mutex mutex;
  // A form that holds a trigger reduces to it, and no attempt is needed to know that.
  const auto recognise = [&](Suspect& suspect) {
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < triggers.size() && !suspect.trigger; ++i) {
      const Trigger& t = triggers[i];
      const bool holds = contains(suspect.form, t.dropped) || contains(suspect.form, t.form);
      if (holds && t.is_like(suspect.first())) suspect.trigger = i;
    }
    return suspect.trigger.has_value();
  };
  const auto may_go_on = [&, watch = Stopwatch()] {
    progress();
    return watch.seconds() < options.reduce_seconds;
  };
  const auto take_up = [&](size_t thread, size_t number) {
    Suspect& suspect = suspects[number];
    if (recognise(suspect) || !may_go_on()) return;
    const std::optional<Trigger> trigger =
        reduce(suspect, desks[thread], device_number(devices, suspect.first().device), problems,
               may_go_on);
    const std::lock_guard lock(mutex);
    if (trigger) {
      suspect.trigger = triggers.size();
      triggers.push_back(*trigger);
    } else {
      for (Result* result : suspect.results) result->evidence = not_repeated(*result);
    }
  };
  const auto record = [&] {
    for (Suspect& suspect : suspects) {
      if (!recognise(suspect)) continue;
      const Trigger& trigger = representative(triggers[*suspect.trigger], triggers);
      for (Result* result : suspect.results) {
        result->reduced = to_string(trigger.form);
        result->trigger =
            (trigger.is_whole ? "" : "some of these, as time ran out: ") + describe(trigger.form);
        result->smallest = to_string(trigger.test);
        result->evidence.clear();
      }
    }
  };
  try {
    share_out(suspects.size(), desks.size(), take_up);
  } catch (const Interrupted&) {
    record();
    throw;
  }
  record();
}

}  // namespace ulpscope
