// A kernel as its kernel file describes it. docs/kernel-files.md gives the meaning of each field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/claim.h"
#include "ulpscope/base/operation.h"
#include "ulpscope/base/type.h"
#include "ulpscope/gpu/argument.h"
#include "ulpscope/gpu/expression.h"

namespace ulpscope {

struct OperandSpec {
  Type type = Type::f32;
  bool column_major = false;
  bool image = false;
  bool zero_padding = false;
  bool zero_init = false;
  std::vector<Expression> blocked;  // Empty, or a blocked layout's `index` and `count`.
};

struct ScratchSpec {
  std::string name;
  Type type;
  Expression count;
  bool zero_init;
};

struct LaunchSpec {
  std::string kernel;
  std::string where;  // "FILE:LINE"
  Expression when;
  std::vector<ArgumentSpec> arguments;
  std::vector<Expression> global, local;
};

// alpha or beta.
struct Scalar {
  bool swept = false;  // Whether the kernel takes it as an argument, with any value.
  float value = 0;     // Its value where a case gives none.
};

struct Kernel {
  std::string name;      // "stem" or "stem:variant".
  std::string selector;  // What `--kernel` takes to select it again.
  std::string hash;      // Of the file, the source and the headers.
  std::string toml;      // A file for this kernel alone, with `source` as "kernel.cl".
  std::string source;    // Self-contained: the defines, then the source with its headers.
  std::string options;
  std::string device;
  std::vector<std::string> extensions;
  bool clblast = false;  // Its launches are calls of CLBlast.

  Op op = Op::gemm;
  ExpandMode mode = ExpandMode::tile;
  Claim claim;
  bool finite_only = false;
  Scalar alpha{false, 1}, beta{false, 0};
  bool has_bias = false;

  std::vector<Expression> requirements;
  SlotSet mentioned;  // The variables that any expression names.
  std::vector<OperandSpec> operands;
  std::vector<ScratchSpec> scratch;
  std::vector<LaunchSpec> launches;

  [[nodiscard]] bool uses(size_t operand) const { return has_bias || !is_bias(op, operand); }
};

}  // namespace ulpscope
