// All that forms vary. This one table drives drawing, naming, reducing and describing.
#pragma once

#include <string_view>
#include <vector>

#include "ulpscope/gpu/forms/form.h"

namespace ulpscope::forms {

struct Parameter {
  std::string_view key;
  std::vector<std::string_view> values;  // The plain one first, then from simple to exotic.
  int chance;                            // Of not being plain in an average form, in percent.
  std::string_view meaning;              // In words, with {} for the value.
  // Whether its value is legal with the parameters before it. The plain one always is.
  bool (*allowed)(const Form&) = nullptr;

  // Whether its values are amounts, each of which is more of what the one before is.
  [[nodiscard]] bool is_amount() const { return values[0] == "1"; }
};

const std::vector<Parameter>& parameters();

// Limits that keep every form within the least that devices offer, and quick in a simulator.
constexpr int kMaxItems = 64;         // In a work-group.
constexpr int kMaxProductSize = 100;  // Of m, n and k.
constexpr int kMaxLayout = 128;       // Of a stride or an offset.
constexpr int kMaxTensorSize = 9;     // Of an expand's input, along each axis.
constexpr int kMaxTimes = 3;          // Of an expand's factors.

bool is_product(const Form& form);
bool is_integer(const Form& form);

// The lanes of vectors that lie along n, or along k. One of the two is 1.
int n_lanes(const Form& form);
int k_lanes(const Form& form);

// Whether the items of a work-group wait for each other, and so must all take the same path.
bool has_barriers(const Form& form);

// Whether an item comes to the end of an output once only, with no barrier to follow.
bool stores_once(const Form& form);

}  // namespace ulpscope::forms
