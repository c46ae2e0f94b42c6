// Keyword arguments: reading them, and naming them in messages.
#pragma once

#include <nanobind/nanobind.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/stated_claim.h"

namespace ulpscope::python {

namespace nb = nanobind;

// None counts as left out. A value of the wrong kind raises TypeError.
class Keywords {
 public:
  explicit Keywords(nb::dict given) : given_(std::move(given)) {}

  // Null if it was left out.
  nb::handle take(const char* key);
  // These leave `value` alone if it was. A list may be given as its only item.
  void take(const char* key, bool& value);
  void take(const char* key, uint64_t& value);
  void take(const char* key, std::optional<double>& value);
  void take(const char* key, std::string& value);
  void take(const char* key, std::vector<std::string>& values);

  // Of a dict whose keys are operands.
  std::map<std::string, nb::handle> take_by_operand(const char* key);
  std::map<std::string, uint64_t> take_group_sizes();
  StatedClaim take_claim();
  std::map<std::string, Type> take_types();
  // `suite`, `cases` and `seed`.
  void take_selection(Suite& suite, std::vector<std::string>& cases, uint64_t& seed);

  // Raises TypeError for a keyword that nothing took.
  void finish() const;

 private:
  nb::dict given_;
  std::vector<std::string_view> known_;
};

// `--rounding truncate --type got=bf16` becomes `rounding="truncate", types={"got": "bf16"}`.
std::string as_keywords(std::string_view options);

// The same for a message that names options.
std::string with_keywords(std::string_view message);

}  // namespace ulpscope::python
