// The options that give an operation's operands as files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ulpscope/compare/problem/problem.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {

class OperandOptions {
 public:
  std::vector<Option> options();

  [[nodiscard]] bool any() const;

  // Reads the files that were given. Without --op, they decide the operation. A vector `b` is
  // one column, as in NumPy.
  Operands read();

  // What NumPy would give: the first operand's leading axes carry over, and a vector adds none.
  [[nodiscard]] Shape product_shape(const Operands& operands) const;

  // Reads an output, as `--type got=...` or the output's own name marks it.
  [[nodiscard]] Tensor read_output(const Operands& operands, const std::string& source) const;

  // These options again, for a command.
  [[nodiscard]] std::string flags() const;

 private:
  [[nodiscard]] std::optional<Type> type_of(std::string_view operand) const;
  [[nodiscard]] Op chosen_op() const;

  std::string op_, times_, mode_, activation_;
  std::map<std::string, std::string> files_;
  std::vector<std::string> types_;
  std::optional<double> alpha_, beta_;
  bool b_is_vector_ = false;
};

}  // namespace ulpscope
