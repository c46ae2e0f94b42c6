// A kernel while it is being written. Each part of the generator adds statements, and says what
// else they need: parameters, local arrays, helper functions and extensions.
#pragma once

#include <set>
#include <vector>

#include "ulpscope/gpu/forms/code.h"
#include "ulpscope/gpu/forms/parameters.h"

namespace ulpscope::forms {

struct KernelParameter {
  Text type, name;
  Text argument;  // As the kernel file gives it.
};

struct LocalArray {
  Text scalar;
  int lanes;
  Text name;
  int count;
};

struct Draft {
  explicit Draft(const Form& of);

  // Adds something at file scope, unless it is there.
  void define(const Text& definition);
  // Defines a helper function with this signature and these statements.
  void helper(const Text& signature, const std::vector<Text>& statements);
  void add_local(LocalArray array);

  const Form& form;
  Text real;   // The type of one lane of a sum.
  Text index;  // The type of sizes and positions.

  Code code;
  std::vector<Text> definitions;
  std::vector<KernelParameter> parameters;
  std::vector<LocalArray> locals;
  std::set<Text> extensions;  // And features of OpenCL C 3.0, which start with underscores.
  Text scratch;               // The kernel file's line for a scratch buffer, if there is one.
  int labels = 0;
};

// What stands before the type of a local array, or of a pointer into one.
Text local_qualifiers(const Form& form);

// Of a scalar or vector type of OpenCL C.
int size_of(const Text& scalar, int lanes = 1);

// The unsigned integer type as wide as a scalar type, which select and shuffle ask for.
Text mask_type(const Text& scalar);

}  // namespace ulpscope::forms
