// Running generated kernels on all cores, and reducing those that fail to what triggers the fault.
#pragma once

#include "ulpscope/compare/diagnosis/diagnosis.h"
#include "ulpscope/compare/opencl/desk.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/gpu/forms/reduce.h"

namespace ulpscope {

struct FormOptions {
  Deadlines deadlines;
  size_t jobs = 0;            // As `job_count` takes them.
  double reduce_seconds = 0;  // After this no further form is tried.
};

// As `run_plan`, for the forms that the plan was made of.
void run_forms(const Plan& plan, std::span<const Kernel> kernels, const Sessions& devices,
               const FormOptions& options, const RunHooks& hooks, std::vector<Result>& results);

// Gives each failure of a form the form that it reduces to, unless the failure is known.
void reduce_forms(const Sessions& devices, const FormOptions& options,
                  const ProblemSource& problems, const std::function<void()>& progress,
                  std::vector<Result>& results);

// Gives the failures that reduce alike their smallest case and the evidence, and saves a repro.
void explain_forms(const Sessions& devices, const FormOptions& options,
                   const ProblemSource& problems, const DiagnosisOptions& diagnosis, Run& run);

// Whether both are wrong results, or both are lost in the same way.
bool fails_alike(const Result& x, const Result& y);

// Runs a form's cases, then `like`'s own if that is another, until one fails as `like` does.
std::optional<Case> find_failure(Desk& desk, size_t device, const forms::Form& form,
                                 const Result& like, const ProblemSource& problems);

// The evidence where a failure does not come again.
std::string not_repeated(const Result& failure);

size_t device_number(const Sessions& devices, const std::string& name);

}  // namespace ulpscope
