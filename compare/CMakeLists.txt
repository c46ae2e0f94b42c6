# The verdict needs no OpenCL.
ulpscope_library(compare accuracy.cc arithmetic.cc bound.cc cause_of_expand.cc cause_of_product.cc
  check.cc cut_inputs.cc emulation.cc location.cc metrics.cc problem.cc scan.cc verdict.cc
  verdict_text.cc)
target_link_libraries(ulpscope_compare PUBLIC ulpscope::reference PRIVATE fmt::fmt)

# Running kernels, and storing and reporting what was found.
ulpscope_library(runner
  suite/admission.cc suite/case.cc suite/data.cc suite/float_data.cc suite/shapes.cc suite/suite.cc
  report/baseline.cc report/csv.cc report/diff.cc report/failure_group.cc report/html.cc
  report/json.cc report/junit.cc report/merge.cc report/result.cc report/speed.cc report/terminal.cc
  run/given.cc run/journal.cc run/plan.cc run/problem_cache.cc run/runner.cc run/sessions.cc
  run/staging.cc run/trial.cc
  probe/device_probe.cc probe/kernel_probe.cc probe/laboratory.cc
  diagnosis/diagnosis.cc diagnosis/evidence.cc diagnosis/repro.cc diagnosis/shrink.cc
  check_kernel.cc)
ulpscope_embed(ulpscope_runner page_files report/page/*)
target_link_libraries(ulpscope_runner PUBLIC ulpscope::compare ulpscope::gpu PRIVATE fmt::fmt
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml
  tomlplusplus::tomlplusplus Threads::Threads)
set_source_files_properties(report/result.cc PROPERTIES
  COMPILE_DEFINITIONS "ULPSCOPE_VERSION=\"${PROJECT_VERSION}\"")

# These let plain loops with conditions and sums be vectorised. Neither changes a verdict.
set_source_files_properties(bound.cc cut_inputs.cc metrics.cc scan.cc suite/float_data.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>")
