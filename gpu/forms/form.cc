#include "ulpscope/gpu/forms/form.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "ulpscope/base/error.h"
#include "ulpscope/base/names.h"
#include "ulpscope/base/text.h"
#include "ulpscope/gpu/forms/parameters.h"

namespace ulpscope::forms {
namespace {

const std::vector<std::string_view>& keys() {
  static const auto kKeys = [] {
    std::vector<std::string_view> all;
    for (const Parameter& parameter : parameters()) all.push_back(parameter.key);
    return all;
  }();
  return kKeys;
}

size_t place_of(std::string_view word, const std::vector<std::string_view>& words) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) throw std::logic_error(fmt::format("no form has '{}'", word));
  return found - words.begin();
}

}  // namespace

Form::Form(const std::vector<size_t>& choices) : choices_(parameters().size()) {
  for (size_t i = 0; i < choices.size(); ++i) {
    choices_[i] = choices[i];
    const auto allowed = parameters()[i].allowed;
    if (choices[i] != 0 && allowed != nullptr && !allowed(*this)) choices_[i] = 0;
  }
}

Form Form::with(size_t parameter, size_t choice) const {
  std::vector<size_t> choices = choices_;
  choices[parameter] = choice;
  return Form(choices);
}

std::string_view Form::word(std::string_view key) const {
  const size_t i = place_of(key, keys());
  return parameters()[i].values[choices_[i]];
}

int Form::number(std::string_view key) const { return std::stoi(std::string(word(key))); }

bool Form::is(std::string_view key, std::string_view value) const {
  const size_t i = place_of(key, keys());
  return choices_[i] == place_of(value, parameters()[i].values);
}

bool Form::has(std::string_view key) const { return choices_[place_of(key, keys())] != 0; }

size_t Form::complexity() const { return choices_.size() - std::ranges::count(choices_, 0); }

std::string to_string(const Form& form) {
  std::string name = fmt::format("form/{}", form.word("op"));
  for (const std::string_view key : Names(keys()).subspan(1)) {
    if (form.has(key)) name += fmt::format("/{}={}", key, form.word(key));
  }
  return name;
}

Form parse_form(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '/');
  std::vector<size_t> choices(keys().size());
  std::vector<bool> given(keys().size());
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::vector<std::string_view> pair = split(parts[i], '=');
    if (pair.size() != (i == 1 ? 1 : 2)) {
      throw Error(fmt::format("bad form '{}'; write it as form/gemm/rows=2/loop=do", name));
    }
    const size_t place = i == 1 ? 0 : index_of(keys(), pair[0], "parameter of a form");
    if (given[place]) throw Error(fmt::format("{} gives {} twice", name, pair[0]));
    given[place] = true;
    choices[place] = index_of(parameters()[place].values, pair.back(), keys()[place]);
  }
  Form form(choices);
  const size_t refused = std::ranges::mismatch(choices, form.choices()).in1 - choices.begin();
  if (refused != choices.size()) {
    throw Error(fmt::format("in {}, {}={} does not go with the other parameters", name,
                            keys()[refused], parameters()[refused].values[choices[refused]]));
  }
  return form;
}

std::string describe(const Form& form) {
  std::vector<std::string> phrases;
  for (const Parameter& parameter : parameters()) {
    if (!form.has(parameter.key)) continue;
    phrases.push_back(fmt::format(fmt::runtime(parameter.meaning), form.word(parameter.key)));
  }
  const bool is_alone = !form.has("group_x") && !form.has("group_y") && !form.has("group_z");
  phrases.emplace_back(is_alone && !form.is("launch", "unsized")
                           ? "all else plain, with one item in a work-group"
                           : "all else plain");
  return fmt::format("{}", fmt::join(phrases, "; "));
}

}  // namespace ulpscope::forms
