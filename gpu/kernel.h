// A kernel as its kernel file describes it. docs/kernel-files.md gives the meaning of each field.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/base/expression.h"
#include "ulpscope/base/operation.h"
#include "ulpscope/base/type.h"
#include "ulpscope/gpu/argument.h"

namespace ulpscope {

struct ScratchSpec {
  std::string name;
  Type type;
  Expression count;
  bool zero_init;
  bool image1d;
};

// A macro whose value depends on the case.
struct ComputedDefine {
  std::string name;
  Expression value;
  bool is_switch;  // It is defined, as 1, only where the value is not zero.
};

struct LaunchSpec {
  std::string kernel;  // As `Program` labels it.
  std::string where;   // "FILE:LINE"
  Expression when;
  std::vector<ArgumentSpec> arguments;
  std::vector<Expression> global, local;
};

struct Kernel {
  std::string name;      // "stem" or "stem:variant".
  std::string selector;  // What `--kernel` takes to select it again.
  std::string hash;      // Of the file, the source and the headers.
  std::string toml;      // A file for this kernel alone, with `source` as "kernel.cl".
  std::string source;    // The defines, then the source with its headers. Empty for CLBlast.
  std::map<std::string, std::string> other_sources;  // Those of launches, likewise, by label.
  std::vector<ComputedDefine> computed_defines;
  std::string options;
  std::string device;
  std::vector<std::string> extensions;

  Contract contract;
  std::vector<ScratchSpec> scratch;
  std::vector<LaunchSpec> launches;
};

}  // namespace ulpscope
