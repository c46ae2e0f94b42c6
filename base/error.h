#pragma once

#include <stdexcept>

namespace ulpscope {

// Bad usage or input. The message names the cause and is fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The work is sound, but memory ran out or the system stopped it. For a case, that is a skip.
class Shortage : public Error {
 public:
  using Error::Error;
};

}  // namespace ulpscope
