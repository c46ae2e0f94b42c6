// The names and the words of findings.
#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "ulpscope/compare/verdict/accuracy.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {
namespace {

// Stored runs hold the names, which so never change.
struct Wording {
  std::string_view name, words;
  bool leaves_a_choice = false;
};

// Both tables are in their enumeration's order.
constexpr Wording kPlaces[] = {
    {"anywhere", ""},
    {"last", "the last {line}"},
    {"first", "the first {line}"},
    {"one", "{line} {first}"},
    {"edge_tile", "the partial tile at the edge, from {line} {first} on"},
    {"from", "from {line} {first} on"},
    {"head", "the first {size} {line}s"},
    {"periodic", "{line} {first} of every {size}"},
    {"tile_edge", "{line} {first} of every {size}, a tile edge"},
    {"last_element", "the last element"},
    {"first_element", "the first element"},
    {"one_element", "one element"},
    {"border", "the last row and the last column"},
    {"edge_tiles", "the partial tiles at the edge, for tiles of {size}"}};
static_assert(std::size(kPlaces) == size_t(Place::edge_tiles) + 1);

constexpr Wording kFaults[] = {
    {"", ""},
    {"infinity_to_nan",
     "an infinity becomes NaN, as when it meets a padding zero or a compensated sum"},
    {"specials_lost", "infinities or NaNs are lost"},
    {"specials_spread", "an infinity or a NaN reaches outputs that it is no part of", true},
    {"overflow", "an input or a sum overflows, as half does past 65504", true},
    {"read_outside", "NaN comes in: memory outside {0} is read"},
    {"read_early", "NaN comes in: {0} is read before it is written"},
    {"c_read", "NaN comes in: C is read although beta is 0"},
    {"read_early_or_outside",
     "NaN comes in: the output is read before it is written, or memory outside an input is read",
     true},
    {"c_read_or_outside",
     "NaN comes in: C is read although beta is 0, or memory outside an input is read", true},
    {"addend_missing", "{0} is not added"},
    {"addend_doubled", "{0} is added twice"},
    {"c_unwritten", "C is never written"},
    {"beta_ignored", "beta is ignored"},
    {"alpha_scales_c", "alpha also scales C"},
    {"alpha_ignored", "alpha is ignored"},
    {"scaled", "the sums are scaled by {x:.4g}"},
    {"flushed", "subnormals are flushed to zero"},
    {"low_bits_only", "only the low {x} bits are right, as with a narrow type or mad24"},
    {"relu", "negative outputs are zero, as after a ReLU"},
    {"zeros", "the outputs are zero"},
    {"transposed", "{0} is transposed"},
    {"swapped", "the factors are swapped, as when all layouts are the other"},
    {"first_term_lost", "one term is lost: the first"},
    {"last_term_lost", "one term is lost: the last"},
    {"term_lost", "one term is lost: k = {x}"},
    {"term_doubled", "one term is counted twice: k = {x}"},
    {"tail_lost", "the terms from k = {x} on are lost: the last {y}"},
    {"head_lost", "the terms before k = {x} are lost"},
    {"addend_cut", "{0} is cut to about {bits} bits"},
    {"scalars_cut", "alpha or beta is cut to about {bits} bits", true},
    {"inputs_cut", "inputs are cut to about {bits} bits"},
    {"values_cut", "inputs, products or results are cut to about {bits} bits", true},
    {"products_cut", "products are rounded to about {bits} bits"},
    {"narrow_sums", "sums keep only about {bits} bits"},
    {"imprecise", "it behaves like about {bits} bits in the inputs, or {x:.0f} in the sums", true},
    {"saved_wide", "every output is a value of {0}, as if it had been widened to be saved"},
    {"saved_as_bits", "the uint16 elements are the bits of {0} values"},
    {"wrong_mode", "{0} where {1} was claimed"},
    {"bits_changed", "arithmetic changes the sign of a zero or the bits of a NaN"},
    {"low_bits_lost", "values lose their low bits"},
    {"wrong_element", "the wrong element is copied: output [{0}] holds input [{1}], not [{2}]"},
    {"activation_missing", "the activation is not applied"},
    {"activation_early", "the activation is applied before {0} is added"},
    {"activation_undeclared", "the outputs have been through the activation {0}"},
    {"other_activation", "the activation is {0}, not {1}"},
    {"bias_misplaced", "the bias is taken by {0}, not by {1}"},
    {"axis_ignored", "the wrong matrix of {0} is used: its index along {1} is ignored"},
    {"tiled_matrices", "the wrong matrix of {0} is used: tile for repeat along {1}"},
    {"swapped_axes", "the wrong matrix of {0} is used: batch and heads are swapped"},
    {"wrong_matrix", "the wrong matrix of {0} is used: number {x} in place of {y}"},
    {"nibbles_swapped", "wrong nibble order in {0}: each byte's low and high halves are swapped"},
    {"nibbles_paired",
     "wrong nibble order in {0}: a byte's halves are taken as neighbours along k"},
    {"nibbles_split", "wrong nibble order in {0}: a byte's halves are taken as {x} apart along k"},
    {"bits_reversed", "wrong bit order in {0}: each byte is read from its high end"},
    {"high_bits_lost", "the codes of {0} lose their high {1}"},
    {"code_misread", "one code of {0} has the wrong value: {x} is taken as {y:.4g}"},
    {"sign_misread", "the {2} of {0} are read as {1}"},
    {"zero_lost", "the zero is not taken off the codes of {0}"},
    {"zero_off", "the zero of {0} is off by {x}"},
    {"zeros_product_lost", "the product of the two zeros is not added"},
    {"minimum_lost", "the minimum of {0} is lost"},
    {"minimum_negated", "the minimum of {0} has the wrong sign"},
    {"scale_sign_lost", "the scales of {0} lose their sign"},
    {"scales_flushed", "subnormal scales of {0} are flushed to zero"},
    {"scales_cut", "the scales of {0} are cut to about {bits} bits"},
    {"neighbours_scale", "a neighbour's {1} is used in {0}: that of the {2}"},
    {"first_scale", "the first {1} of each {2} of {0} is used for all of it"},
    {"transposed_scales", "each {1} of {0} is looked up in the other layout"},
    {"block_lost", "a {0} of {1} is lost: k = {x} to {y}"},
    {"pairs_saturate", "sums of pairs of products saturate at 16 bits"},
    {"never_promoted",
     "sums keep only about {bits} bits, as in tensor cores whose sums are never moved to f32 (fast "
     "accumulation)"}};
static_assert(std::size(kFaults) == size_t(Fault::never_promoted) + 1);

constexpr std::string_view kDoubts[] = {
    "", "overflow, infinities or flushing excuse every output that could tell",
    "on this data, the claim would let even zeros pass",
    "the claim allows its errors, but they are as large as the outputs or their differences"};

template <const auto& kTable>
Names names_in() {
  static constexpr auto kNames = [] {
    std::array<std::string_view, std::size(kTable)> names;
    std::ranges::transform(kTable, names.begin(), &Wording::name);
    return names;
  }();
  return kNames;
}

std::string describe(const Cause& cause) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& name : cause.names) arguments.push_back(name);
  arguments.push_back(fmt::arg("bits", cause.bits));
  arguments.push_back(fmt::arg("x", cause.x));
  arguments.push_back(fmt::arg("y", cause.y));
  return fmt::vformat(kFaults[size_t(cause.fault)].words, arguments);
}

std::string describe(const Breach& b) {
  constexpr std::string_view kTrespasses[] = {
      "",
      "memory before the start of {0} was written, at element -{1}",
      "memory past the end of {0} was written, at element {1} of {2}",
      "the input {0} was changed, at element {1}",
      "memory before the offset of {0} was written, at element {1}",
      "a gap in {0} was written, at element {1}",
      "padding in {0} is not zero: element {1} is {3} ({4:#x})",
      "{0}"};
  return fmt::format(fmt::runtime(kTrespasses[size_t(b.kind)]), b.subject, b.element, b.elements,
                     b.value, b.bits);
}

std::string inaccuracy(const Violation& v) {
  if (v.region == Region::overflow) {
    return fmt::format("the output at [{}, {}] overflows, though no legal order comes near to that",
                       v.row, v.col);
  }
  if (v.times == 0) return "output by output, the error is what narrower inputs would cause";
  constexpr std::string_view kRegions[] = {"RMS error", "error in row {0}", "error in column {1}",
                                           "error at [{0}, {1}]"};
  return fmt::format("the {} is {:.3g} times that of the worst legal order; the limit is {}",
                     fmt::format(fmt::runtime(kRegions[size_t(v.region)]), v.row, v.col), v.times,
                     kAccuracyMargin);
}

std::string reason_for(const Violation& violation, uint64_t outputs) {
  const std::string share = fmt::format("{} of {} outputs", violation.count, outputs);
  switch (violation.rule) {
    case Rule::unwritten:
      return share + " were never written";
    case Rule::exact:
      return share + " differ from the exact result";
    case Rule::bound:
      return fmt::format("{} are past the proven error bound, by up to {:.3g} times", share,
                         violation.times);
    case Rule::special:
      return share + " are wrong, with an infinity or a NaN out of place or missing";
    case Rule::accuracy:
      return "less accurate than claimed: " + inaccuracy(violation);
    case Rule::inconclusive:
      return fmt::format("it cannot be told from garbage: {}", kDoubts[size_t(violation.doubt)]);
    default:
      return describe(violation.breach);
  }
}

}  // namespace

Names names_of(Rule) {
  static constexpr std::string_view kNames[] = {
      "",      "launch",  "stray_access", "padding",       "unwritten",   "exact",
      "bound", "special", "accuracy",     "repeatability", "inconclusive"};
  return kNames;
}

Names names_of(Place) { return names_in<kPlaces>(); }
Names names_of(Fault) { return names_in<kFaults>(); }

bool leaves_a_choice(Fault fault) { return kFaults[size_t(fault)].leaves_a_choice; }

std::string describe(const Pattern& pattern) {
  constexpr std::string_view kLines[] = {"batch item", "channel", "row", "column"};
  std::vector<std::string> parts;
  for (size_t axis = 0; axis < pattern.size(); ++axis) {
    const auto [place, first, size, line] = pattern[axis];
    if (place == Place::anywhere) continue;
    parts.push_back(
        fmt::format(fmt::runtime(kPlaces[size_t(place)].words),
                    fmt::arg("line", line.empty() ? kLines[axis + 4 - pattern.size()] : line),
                    fmt::arg("first", first), fmt::arg("size", size)));
  }
  return parts.empty() ? "" : fmt::format("only {}", fmt::join(parts, " and "));
}

void set_cause(const Cause& cause, Verdict& verdict) {
  verdict.cause = describe(cause);
  verdict.fault = cause.fault;
  verdict.cause_bits = cause.bits;
  verdict.activation = cause.activation;
}

void put_into_words(const Violation& violation, bool second_run, Verdict& verdict) {
  second_run &= violation.rule != Rule::inconclusive;
  verdict.rule = second_run ? Rule::repeatability : violation.rule;
  verdict.reason = (second_run ? "it passed once and then failed, as a race does: " : "") +
                   reason_for(violation, verdict.metrics.count);
  verdict.where = describe(violation.pattern);
  for (const Extent& extent : violation.pattern) verdict.places.push_back(extent.place);
  set_cause(violation.cause, verdict);
}

}  // namespace ulpscope
