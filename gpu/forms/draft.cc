#include "ulpscope/gpu/forms/draft.h"

#include <algorithm>
#include <bit>

namespace ulpscope::forms {

// Integer sums are unsigned, so that they may wrap.
Draft::Draft(const Form& of)
    : form(of), real(is_integer(of) ? "uint" : "float"), index(of.word("index")) {
  if (form.is("arithmetic", "wide")) real = is_integer(form) ? "ulong" : "double";
  if (form.is("arithmetic", "half")) real = "half";
  if (real == "double") extensions.insert("cl_khr_fp64");
  if (form.word("arithmetic").starts_with("half")) extensions.insert("cl_khr_fp16");
  // Every full-profile device of OpenCL 3.0 has this feature, and no earlier one lists it.
  if (form.is("std", "CL3.0")) extensions.insert("__opencl_c_int64");
}

void Draft::define(const Text& definition) {
  if (std::ranges::count(definitions, definition) == 0) definitions.push_back(definition);
}

void Draft::helper(const Text& signature, const std::vector<Text>& statements) {
  const char* const prefix = form.is("inlining", "static")     ? "static inline "
                             : form.is("inlining", "noinline") ? "__attribute__((noinline)) "
                                                               : "";
  define(fmt::format("{}{} {{\n  {}\n}}", prefix, signature, joined(statements, "\n  ")));
}

void Draft::add_local(LocalArray array) {
  if (std::ranges::count(locals, array.name, &LocalArray::name) == 0) {
    locals.push_back(std::move(array));
  }
}

Text local_qualifiers(const Form& form) {
  return form.is("local", "volatile") ? "volatile local " : "local ";
}

int size_of(const Text& scalar, int lanes) {
  const int bytes = scalar == "half" ? 2 : scalar == "double" || scalar == "ulong" ? 8 : 4;
  return bytes * int(std::bit_ceil(unsigned(lanes)));
}

Text mask_type(const Text& scalar) {
  return size_of(scalar) == 2 ? "ushort" : size_of(scalar) == 4 ? "uint" : "ulong";
}

}  // namespace ulpscope::forms
