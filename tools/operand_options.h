// The options that give an operation's operands as files.
#pragma once

#include <vector>

#include "ulpscope/compare/operand_sources.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {

struct OperandOptions : OperandSources {
  std::vector<Option> options();
};

}  // namespace ulpscope
