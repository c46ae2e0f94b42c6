// Python's arrays as tensors, and tensors as NumPy's arrays.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "ulpscope/reference/tensor.h"

namespace ulpscope::python {

namespace nb = nanobind;

// Something of ulpscope/_arrays.py, which knows the array libraries.
nb::object from_arrays_module(const char* name);

// What array libraries call a type, such as "bfloat16". One that they lack is an unsigned integer.
std::string dtype_of(Type type);

// Takes our name of a type, a library's name, or a library's dtype. Throws an Error for one that
// cannot be judged, which speaks of `what`.
Type type_named(nb::handle type, std::string_view what);

// Shares the elements of a host array that is dense, and otherwise gathers them.
Tensor to_tensor(nb::handle array, std::string_view what);

// Shares the elements of a row-major tensor of f64, i32 or u8.
nb::object to_numpy(const Tensor& tensor);

}  // namespace ulpscope::python
