// An operation's operands as a user names them, on the command line or in Python.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/compare/problem/problem.h"
#include "ulpscope/reference/array_file.h"

namespace ulpscope {

class OperandSources {
 public:
  // As the options of these names take them. What is empty was not given.
  std::string op_name, times, mode, activation;
  std::map<std::string, std::string> files;  // By operand.
  std::vector<std::string> types;            // Each is "OPERAND=TYPE".
  // Each is "OPERAND=VALUE". A scale or a zero is a file or a number.
  std::vector<std::string> scales, zeros, groups;
  std::optional<double> alpha, beta;
  // Gives the array that a file's name stands for.
  std::function<Tensor(const std::string& source, std::optional<Type> type)> reader = read_array;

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
  [[nodiscard]] bool has(const std::string& operand) const;
  [[nodiscard]] std::optional<Type> type_of(std::string_view operand) const;
  [[nodiscard]] Tensor with_groups(const Tensor& codes, Op op, size_t factor) const;
  [[nodiscard]] Op chosen_op() const;

  bool b_is_vector_ = false;
};

}  // namespace ulpscope
