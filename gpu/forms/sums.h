// The sums of one item: where they are kept, and how a term is added to one.
#pragma once

#include "ulpscope/gpu/forms/draft.h"

namespace ulpscope::forms {

// Declares them, as zeros. Each is a vector of the form's width.
void declare_sums(Draft& draft);

// The partial sum p of the item's i-th row and j-th vector of columns.
Text sum_at(const Form& form, const Text& p, const Text& i, const Text& j);

// Adds x * y, which are vectors, to the partial sum whose turn it is at term `t`.
void add_term(Draft& draft, const Text& t, const Text& i, const Text& j, const Text& x,
              const Text& y);

// Writes `body` for each of the item's rows and vectors of columns.
void for_each_sum(Draft& draft, const std::function<void(const Text& i, const Text& j)>& body);

}  // namespace ulpscope::forms
