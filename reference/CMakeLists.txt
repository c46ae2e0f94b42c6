ulpscope_library(reference *.cc)
target_link_libraries(ulpscope_reference
  PUBLIC ulpscope::base ulpscope::pthreadpool Threads::Threads
  PRIVATE fmt::fmt hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(magnitude.cc PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
