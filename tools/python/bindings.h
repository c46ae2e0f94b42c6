// The parts of the module ulpscope._core. ulpscope/__init__.py is its public face.
#pragma once

#include <nanobind/nanobind.h>

namespace ulpscope::python {

namespace nb = nanobind;

void bind_results(nb::module_& module);  // Verdict, Run and their parts.
void bind_compare(nb::module_& module);  // What works on given arrays.
void bind_checks(nb::module_& module);   // What runs suites.

}  // namespace ulpscope::python
