// A form: a generated kernel, as the values of its parameters. docs/forms.md describes them.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ulpscope::forms {

// Every form is legal: it computes its operation with no undefined behaviour.
class Form {
 public:
  // Each parameter takes the value at its place in `choices`, or else its first, plain one: where
  // there is no such place, or the parameters before it do not allow that value.
  explicit Form(const std::vector<size_t>& choices = {});

  [[nodiscard]] const std::vector<size_t>& choices() const { return choices_; }
  [[nodiscard]] Form with(size_t parameter, size_t choice) const;

  // A key or a value that is not in the table is a std::logic_error.
  [[nodiscard]] std::string_view word(std::string_view key) const;
  [[nodiscard]] int number(std::string_view key) const;
  [[nodiscard]] bool is(std::string_view key, std::string_view value) const;
  [[nodiscard]] bool has(std::string_view key) const;  // Whether it is not plain.

  // How many parameters are not plain.
  [[nodiscard]] size_t complexity() const;

  auto operator<=>(const Form&) const = default;

 private:
  std::vector<size_t> choices_;
};

// Such as "form/gemm/group_y=4/loop=do": the operation, and what is not plain.
std::string to_string(const Form& form);
// Throws an Error that names a parameter or value which is unknown, or not allowed with the others.
Form parse_form(std::string_view name);

// What is not plain, in words.
std::string describe(const Form& form);

}  // namespace ulpscope::forms
