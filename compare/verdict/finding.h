// What a layer of the verdict has against a result. wording.cc alone turns these into words.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/verdict/verdict.h"

namespace ulpscope {

// Where the wrong outputs lie: along one axis, or from `last_element` on, in the whole output.
enum class Place : uint8_t {
  anywhere,
  last,
  first,
  one,
  edge_tile,
  from,
  head,
  periodic,
  tile_edge,
  last_element,
  first_element,
  one_element,
  border,
  edge_tiles,
};

struct Extent {
  Place place = Place::anywhere;
  size_t first = 0, size = 0;  // The size is a count, a period or a tile's.
  std::string_view line = {};  // What the axis counts, if not what a matrix's or NCHW's does.
};

// An extent for each axis, or one for the whole output. Empty if there is no pattern.
using Pattern = std::vector<Extent>;

enum class Fault : uint8_t {
  none,
  infinity_to_nan,
  specials_lost,
  specials_spread,
  overflow,
  read_outside,
  read_early,
  c_read,
  read_early_or_outside,
  c_read_or_outside,
  addend_missing,
  addend_doubled,
  c_unwritten,
  beta_ignored,
  alpha_scales_c,
  alpha_ignored,
  scaled,
  flushed,
  low_bits_only,
  relu,
  zeros,
  transposed,
  swapped,
  first_term_lost,
  last_term_lost,
  term_lost,
  term_doubled,
  tail_lost,
  head_lost,
  addend_cut,
  scalars_cut,
  inputs_cut,
  values_cut,
  products_cut,
  narrow_sums,
  imprecise,
  saved_wide,
  saved_as_bits,
  wrong_mode,
  bits_changed,
  low_bits_lost,
  wrong_element,
  activation_missing,
  activation_early,
  activation_undeclared,
  other_activation,
  bias_misplaced,
  axis_ignored,
  tiled_matrices,
  swapped_axes,
  wrong_matrix,
  nibbles_swapped,
  nibbles_paired,
  nibbles_split,
  bits_reversed,
  high_bits_lost,
  code_misread,
  sign_misread,
  zero_lost,
  zero_off,
  zeros_product_lost,
  minimum_lost,
  minimum_negated,
  scale_sign_lost,
  scales_flushed,
  scales_cut,
  neighbours_scale,
  first_scale,
  transposed_scales,
  block_lost,
  pairs_saturate,
  never_promoted,
};

// A fault that explains the wrong values, with what its wording needs.
struct Cause {
  Fault fault = Fault::none;
  std::vector<std::string> names = {};  // Of operands, modes or elements.
  int bits = 0;                         // The precision that it speaks of, if any.
  double x = 0, y = 0;                  // Positions along k, counts or a factor.

  Activation activation = {};  // One that the outputs show, and that was not declared.

  explicit operator bool() const { return fault != Fault::none; }
};

// Whether a fault stands for several that could not be told apart.
bool leaves_a_choice(Fault fault);

// What the first layer saw of the memory around the output.
enum class Trespass {
  none,
  before_start,
  past_end,
  input_changed,
  before_offset,
  gap,
  padding,
  reported
};

struct Breach {
  Trespass kind = Trespass::none;
  std::string subject = {};  // The memory's name, or what a driver that checks accesses reported.
  size_t element = 0, elements = 0;
  double value = 0;  // Of padding.
  uint32_t bits = 0;

  explicit operator bool() const { return kind != Trespass::none; }
};

// The outputs over which the accuracy layer took an error.
enum class Region { all, row, column, element, overflow };

// Why a result could not be told from garbage.
enum class Doubt { none, excused, zeros_pass, far };

struct Violation {
  Rule rule = Rule::none;
  Pattern pattern = {};
  Cause cause = {};
  size_t count = 0;  // Of wrong outputs.
  // The error over the bound, or over the worst legal form's. Zero if only its shape is wrong.
  double times = 0;
  Region region = Region::all;
  size_t row = 0, col = 0;
  Breach breach = {};
  Doubt doubt = Doubt::none;

  explicit operator bool() const { return rule != Rule::none; }
};

// Sets the rule, the kinds and the words. The verdict has its metrics.
void put_into_words(const Violation& violation, bool second_run, Verdict& verdict);
void set_cause(const Cause& cause, Verdict& verdict);
std::string describe(const Pattern& pattern);

}  // namespace ulpscope
