// What judging an output found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/activation.h"
#include "ulpscope/base/claim.h"
#include "ulpscope/compare/verdict/metrics.h"

namespace ulpscope {

// What a failure broke, or why there is no pass.
enum class Rule {
  none,
  launch,         // The driver refused or aborted it.
  stray_access,   // A guard, a gap or an input was changed.
  padding,        // Padding that was promised to be zero is not.
  unwritten,      // An output still holds its poison.
  exact,          // Every legal order gives one value, and this is another.
  bound,          // The error is past the proven bound.
  special,        // An infinity or a NaN is missing or out of place.
  accuracy,       // The error is far more than the claimed arithmetic makes.
  repeatability,  // The first run passed and the second did not.
  inconclusive,   // Nothing was broken, but garbage could not have been told from the result.
};
Names names_of(Rule);

// The kinds of pattern and of known fault. Their values are the library's own, and `name` spells
// them.
enum class Place : uint8_t;
enum class Fault : uint8_t;
Names names_of(Place);
Names names_of(Fault);

struct Element {
  std::vector<size_t> index;
  double got = 0, expected = 0;
  uint32_t got_bits = 0, expected_bits = 0;  // In the output's type.
  double ulp = 0;
};

struct Verdict {
  Rule rule = Rule::none;
  std::string reason;  // The rule that was broken, in words.
  std::string where;   // The pattern of the wrong outputs, if there is one.
  std::string cause;   // A fault that explains their values, if one does.
  // The kinds of `where` and of `cause`, without their numbers.
  std::vector<Place> places;
  Fault fault = {};
  int cause_bits = 0;          // The precision that the cause speaks of, if any.
  Activation activation;       // One that the cause names. Runs do not store it.
  std::optional<Claim> claim;  // What a floating-point result was held to. Runs store it once.
  std::string
      remedy;  // The options of `ulpscope compare` under which a failure would pass, if any.

  Metrics metrics;
  uint64_t wrong = 0;
  uint64_t exact = 0;     // Outputs that had no tolerance.
  uint64_t unjudged = 0;  // Outputs whose bound reaches S, and so says nothing.
  uint64_t excused =
      0;             // Outputs that only overflow, an infinity or an image's flushing makes legal.
  double bound = 0;  // The proven bound as a share of S.
  double bound_used = 0;  // The largest error as a share of its bound.
  double scaled_rms = 0;  // The RMS of error / S.
  // A further error of this share of S in every output would have failed. Thorough verdicts only.
  double detectable = 0;
  double detectable_bits = 0;  // The same, as the bits of inputs that would cause it.
  // The bits of the inputs, or else of an in-order sum, that would explain the error, if there is
  // any.
  double input_bits = 0, sum_bits = 0;

  std::vector<Element> worst;    // Wrong outputs if there are any, by ULP error.
  std::vector<std::string> map;  // A digit for each region of the output: 0 is right, 9 all wrong.

  [[nodiscard]] bool passed() const { return rule == Rule::none; }
  [[nodiscard]] bool failed() const { return !passed() && rule != Rule::inconclusive; }
};

}  // namespace ulpscope
