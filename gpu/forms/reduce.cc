#include "ulpscope/gpu/forms/reduce.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ulpscope/gpu/forms/generator.h"
#include "ulpscope/gpu/forms/parameters.h"

namespace ulpscope::forms {
namespace {

// Adopts the candidate if it is another form, and fails.
bool adopt(Form& failing, const Form& candidate, const Predicate& fails) {
  Form plainer = pruned(candidate);
  if (plainer == failing || !fails(plainer)) return false;
  failing = std::move(plainer);
  return true;
}

// From the last parameter back, since those that shape the whole kernel come first.
bool drop_in_runs(Form& failing, size_t length, const Predicate& fails) {
  bool dropped = false;
  for (size_t end = parameters().size(); end > 0;) {
    std::vector<size_t> choices = failing.choices();
    for (size_t left = length; left > 0 && end > 0;) {
      left -= size_t{std::exchange(choices[--end], 0) != 0};
    }
    dropped |= adopt(failing, Form(choices), fails);
  }
  return dropped;
}

// The choices that are no amounts, whichever kind of loop they are made for.
std::set<std::pair<std::string_view, std::string_view>> essence(const Form& form) {
  std::set<std::pair<std::string_view, std::string_view>> choices;
  for (const Parameter& parameter : parameters()) {
    const std::string_view key = parameter.key;
    if (!form.has(key) || parameter.is_amount()) continue;
    choices.emplace(key.ends_with("loop")     ? "loop"
                    : key.ends_with("unroll") ? "unroll"
                                              : key,
                    form.word(key));
  }
  return choices;
}

}  // namespace

Form drop_parameters(Form failing, const Predicate& fails) {
  for (size_t length = failing.complexity() / 4; length > 1; length /= 2) {
    drop_in_runs(failing, length, fails);
  }
  while (drop_in_runs(failing, 1, fails)) continue;
  return failing;
}

Form simplify_values(Form failing, const Predicate& fails) {
  for (size_t i = 0; i < parameters().size(); ++i) {
    for (size_t choice = 1; choice < failing.choices()[i]; ++choice) {
      if (adopt(failing, failing.with(i, choice), fails)) break;
    }
  }
  while (drop_in_runs(failing, 1, fails)) continue;
  return failing;
}

bool contains(const Form& form, const Form& trigger) {
  for (size_t i = 0; i < parameters().size(); ++i) {
    const size_t has = form.choices()[i], needs = trigger.choices()[i];
    if (needs != 0 && has != needs && !(parameters()[i].is_amount() && has > needs)) return false;
  }
  return true;
}

bool is_alike(const Form& reduced, const Form& trigger) {
  const auto has = essence(reduced), needs = essence(trigger);
  return contains(reduced, trigger) || (!needs.empty() && has == needs) ||
         (needs.size() >= 2 && std::ranges::includes(has, needs));
}

}  // namespace ulpscope::forms
