// A kernel as its kernel file describes it. docs/kernel-files.md gives the meaning of each field.
#pragma once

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
};

struct LaunchSpec {
  std::string kernel;
  std::string where;  // "FILE:LINE"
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
  std::string options;
  std::string device;
  std::vector<std::string> extensions;

  Contract contract;
  std::vector<ScratchSpec> scratch;
  std::vector<LaunchSpec> launches;
};

}  // namespace ulpscope
