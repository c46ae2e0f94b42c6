# The verdict needs no OpenCL.
ulpscope_library(compare accuracy.cc arithmetic.cc bound.cc case.cc cause.cc check.cc
  cut_inputs.cc data.cc emulation.cc failure_group.cc float_data.cc location.cc metrics.cc problem.cc result.cc scan.cc verdict.cc
  report/speed.cc report/terminal.cc)
target_link_libraries(ulpscope_compare PUBLIC ulpscope::reference PRIVATE fmt::fmt)
set_source_files_properties(result.cc PROPERTIES
  COMPILE_DEFINITIONS "ULPSCOPE_VERSION=\"${PROJECT_VERSION}\"")
# These let plain loops with conditions and sums be vectorised. Neither changes a verdict.
set_source_files_properties(bound.cc cut_inputs.cc float_data.cc metrics.cc scan.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math")
target_compile_options(ulpscope_compare PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

# Running kernels, and storing and reporting what was found.
ulpscope_library(runner admission.cc baseline.cc diagnosis.cc diff.cc evidence.cc
  given.cc journal.cc merge.cc
  plan.cc problem_cache.cc repro.cc runner.cc shapes.cc shrink.cc staging.cc suite.cc trial.cc
  probe/device_probe.cc probe/kernel_probe.cc
  report/csv.cc report/html.cc report/json.cc report/junit.cc)
ulpscope_embed(ulpscope_runner page_files report/page/*)
target_link_libraries(ulpscope_runner PUBLIC ulpscope::compare ulpscope::gpu PRIVATE fmt::fmt
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml
  tomlplusplus::tomlplusplus Threads::Threads)
