// Loops and barriers, in all the ways that they are written.
#pragma once

#include "ulpscope/gpu/forms/draft.h"

namespace ulpscope::forms {

// Each kind has its own parameters: for the loop over terms, for loops over tiles and others that
// hold much, and for small loops of a fixed length.
enum class Loop { terms, tiles, inner };

// `from` is less than `to` + `step`. Each is the same for all items, if the loop holds a barrier.
struct Range {
  Text to;
  Text from = "0", step = "1";
  bool ordered = false;        // Whether the order of the turns matters.
  int most = kMaxProductSize;  // The largest `to`, if that is not a number.
};

// The body is given the counter, or a number where there is no loop.
using LoopBody = std::function<void(const Text&)>;

void loop(Draft& draft, Loop kind, const Text& counter, const Range& range, const LoopBody& body);

// A small loop over [0, count).
void repeat(Draft& draft, const Text& counter, int count, const LoopBody& body);

void barrier(Draft& draft);

// The barrier that no result needs, if the form has it at this place. Authors add them to keep a
// work-group's items on the same cache lines.
void further_barrier(Draft& draft, std::string_view place);

}  // namespace ulpscope::forms
