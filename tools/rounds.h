// What `run` does for one seed, and `--for`, which does it for seed after seed.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ulpscope/compare/opencl/forms.h"

namespace ulpscope {

// Such as "90s", "10m", "1.5h" or "1h30m", in seconds. A bare number is seconds.
double parse_duration(const std::string& text);

struct Round {
  Round(std::vector<Kernel> chosen, const Selection& selection);
  Round(const Round&) = delete;  // The plan refers to the kernels.
  Round& operator=(const Round&) = delete;

  const std::vector<Kernel> kernels;
  const Plan plan;
  const bool is_forms;  // Whether all its kernels are.
};

struct Rounds {
  Sessions& sessions;
  FormOptions forms;
  RunHooks hooks;
  pthreadpool_t pool;

  // `results` come in as those that are done already.
  void run(const Round& round, std::vector<Result>& results) const;

  // Runs `first`, and then the rounds that `make` gives for the next seeds, until the time is up or
  // there is nothing more to learn. A case that is not reached has no result.
  void run_for(double seconds, const Round& first,
               const std::function<std::unique_ptr<Round>(uint64_t seed)>& make, Run& whole);
};

}  // namespace ulpscope
