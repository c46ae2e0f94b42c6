# Everything that needs no OpenCL.
ulpscope_library(compare array_function.cc campaign.cc check.cc check_function.cc host_subject.cc
  operand_sources.cc stated_claim.cc diagnosis/*.cc operations/*.cc operations/*/*.cc
  problem/*.cc report/*.cc run/*.cc suite/*.cc verdict/*.cc)
ulpscope_embed(ulpscope_compare page_files report/page/*)
target_link_libraries(ulpscope_compare PUBLIC ulpscope::reference PRIVATE fmt::fmt hwy::hwy
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml tomlplusplus::tomlplusplus)
set_source_files_properties(run/result.cc PROPERTIES
  COMPILE_DEFINITIONS "ULPSCOPE_VERSION=\"${PROJECT_VERSION}\"")

ulpscope_library(runner check_kernel.cc opencl/*.cc probe/*.cc)
target_link_libraries(ulpscope_runner PUBLIC ulpscope::compare ulpscope::gpu PRIVATE fmt::fmt)

# These let plain loops with conditions and sums be vectorised. Neither changes a verdict.
set_source_files_properties(verdict/bound.cc verdict/cut_inputs.cc verdict/metrics.cc
  verdict/scan.cc operations/product/float_data.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>")
