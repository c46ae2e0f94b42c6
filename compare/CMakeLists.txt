# The verdict needs no OpenCL.
ulpscope_library(compare check.cc verdict/*.cc operations/*/*.cc)
target_link_libraries(ulpscope_compare PUBLIC ulpscope::reference PRIVATE fmt::fmt)

# Running kernels, and storing and reporting what was found.
ulpscope_library(runner suite/*.cc report/*.cc run/*.cc probe/*.cc diagnosis/*.cc check_kernel.cc)
ulpscope_embed(ulpscope_runner page_files report/page/*)
target_link_libraries(ulpscope_runner PUBLIC ulpscope::compare ulpscope::gpu PRIVATE fmt::fmt
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml
  tomlplusplus::tomlplusplus Threads::Threads)
set_source_files_properties(report/result.cc PROPERTIES
  COMPILE_DEFINITIONS "ULPSCOPE_VERSION=\"${PROJECT_VERSION}\"")

# These let plain loops with conditions and sums be vectorised. Neither changes a verdict.
set_source_files_properties(verdict/bound.cc verdict/cut_inputs.cc verdict/metrics.cc
  verdict/scan.cc suite/float_data.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>")
