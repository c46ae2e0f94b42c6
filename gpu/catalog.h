// Finding kernels by name or path.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ulpscope/base/embedded.h"
#include "ulpscope/gpu/forms/form.h"
#include "ulpscope/gpu/kernel.h"

namespace ulpscope {

// kernels/ holds the built-in kernels, clblast/ the calls of CLBlast, probes/ the programs that
// examine a device, and standalone/ the fixed part of a repro in C.
const EmbeddedFiles& gpu_files();

std::vector<Kernel> builtin_kernels(Operations operations);

Kernel form_kernel(const forms::Form& form, Operations operations);

// Different forms. A smaller count gives the first of the same ones.
std::vector<Kernel> drawn_kernels(uint64_t seed, size_t count, Operations operations);

bool has_clblast();

// CLBlast's SGEMM, or for fully_connected its SGEMV at batch 1. Throws if built without it.
Kernel clblast_kernel(Op op);

// A selector is a built-in's name, a form's, "clblast" or a file's path, with ":VARIANT" for one
// variant alone. None selects every built-in kernel. The kernels' names are unique.
std::vector<Kernel> select_kernels(std::span<const std::string> selectors, Operations operations);

}  // namespace ulpscope
