// A case: one shell-safe string that is a test's identity, its repro and its key in a baseline.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/operation.h"

namespace ulpscope {

// docs/verdict.md says what each kind of data is for. `given` stands for the user's own files.
// clang-format off
enum class Data : uint8_t {
  exact, onehot_a, onehot_b, scalars, addend,
  uniform, normal, positive, cancelling, wide, subnormal, special, index, given
};
// clang-format on
Names names_of(Data);

// Values at the ends of a format's range, or outside it. They show any fault in odd ways.
constexpr bool is_extreme(Data data) {
  return data == Data::wide || data == Data::subnormal || data == Data::special;
}

enum class Suite { quick, full, models };
Names names_of(Suite);

constexpr int64_t kMaxSize = (int64_t{1} << 31) - 1;
constexpr int64_t kMaxOffset = int64_t{1} << 40;  // And stride.

// How an operand's matrices serve the output's, and where they lie. Along an axis whose stride is
// zero, one serves all.
struct Stacking {
  StackSizes repeats = {1, 1}, strides = {kPacked, kPacked};

  bool operator==(const Stacking&) const = default;
};

struct Case {
  Op op = nullptr;
  Sizes sizes = make_sizes({});
  Data data = Data::normal;
  uint64_t seed = 1;
  std::optional<float> alpha, beta;  // Left out, they are what the kernel fixes, or 1 and 0.
  std::array<int64_t, kMaxOperands> offsets = {};
  std::array<int64_t, kMaxOperands> strides = {};  // Zero is packed.
  std::array<Stacking, kMaxOperands> stacks = {};

  bool operator==(const Case&) const = default;
};

// Such as "gemm/m=64/n=33/k=257/data=normal/seed=1". Sizes that are left out are 1.
Case parse_case(std::string_view text, uint64_t default_seed = 1);
std::string to_string(const Case& test);

// Its operation and sizes alone, such as "gemm/m=64/n=33/k=257".
std::string shape_text(const Case& test);

// One case a line. `#` starts a comment. Errors give file and line.
std::vector<Case> read_cases(const std::filesystem::path& path, uint64_t default_seed);

}  // namespace ulpscope
