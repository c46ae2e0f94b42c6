// A first kernel file, guessed from a kernel's signature.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/base/operation.h"
#include "ulpscope/gpu/protocol.h"

namespace ulpscope {

struct Starter {
  Op op = nullptr;
  std::string source_path;  // Relative to the kernel file.
  std::string source;
  std::vector<std::string> includes;
  std::vector<std::pair<std::string, std::string>> defines;
  std::string kernel;
  Signature signature;
};

// Commented TOML. An argument or a local size that cannot be guessed is a <placeholder>, so the
// file will not run until it is filled in.
std::string starter_file(const Starter& starter);

}  // namespace ulpscope
