// The options that choose devices, kernels and cases.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/opencl/sessions.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/run/runner.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {

class DeviceOptions {
 public:
  std::vector<Option> options();

  [[nodiscard]] Deadlines deadlines() const;
  [[nodiscard]] const std::vector<std::string>& selectors() const { return selectors_; }

  // Adds the devices to `run`. Unless devices were chosen, a driver that is lost while listing its
  // own becomes a result in `lost`.
  Sessions open(Run& run, std::vector<Result>& lost) const;

 private:
  std::vector<std::string> selectors_;
  std::optional<double> run_seconds_, build_seconds_;
};

class CaseOptions {
 public:
  std::vector<Option> options();

  // `--forms`, which only some subcommands take.
  Option forms_option();

  [[nodiscard]] uint64_t seed() const;
  // For that seed, or another.
  [[nodiscard]] Selection selection() const { return selection(seed()); }
  [[nodiscard]] Selection selection(uint64_t seed) const;
  [[nodiscard]] std::vector<Kernel> chosen_kernels(uint64_t seed) const;
  [[nodiscard]] bool chose_forms() const { return !forms_.empty(); }
  [[nodiscard]] bool chose_suite() const { return !suite_.empty(); }

  std::vector<std::string> kernels;

 private:
  std::vector<std::string> cases_, case_files_;
  std::string suite_, forms_, seed_ = "1";
};

}  // namespace ulpscope
