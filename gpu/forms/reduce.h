// Finding the plainest form that still fails.
#pragma once

#include <functional>

#include "ulpscope/gpu/forms/form.h"

namespace ulpscope::forms {

using Predicate = std::function<bool(const Form&)>;

// Makes parameters plain, several at a time and then one by one, until `fails` needs all that are
// left. It may be asked twice about one form.
Form drop_parameters(Form failing, const Predicate& fails);

// Then gives each the earliest value that will do, so that forms with one fault end alike.
Form simplify_values(Form failing, const Predicate& fails);

// Whether `form` has all that `trigger` has: the same values, and amounts at least as large.
bool contains(const Form& form, const Form& trigger);

// Whether a reduced form shows what `trigger` does, and differs in what carries it: in amounts, in
// which loop has a style, or, beside two or more shared choices, in others.
bool is_alike(const Form& reduced, const Form& trigger);

}  // namespace ulpscope::forms
