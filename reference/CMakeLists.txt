find_path(FP16_INCLUDE_DIR fp16.h REQUIRED)

ulpscope_library(reference *.cc)
target_include_directories(ulpscope_reference SYSTEM PRIVATE "${FP16_INCLUDE_DIR}")
target_link_libraries(ulpscope_reference
  PUBLIC ulpscope::base ulpscope::pthreadpool Threads::Threads
  PRIVATE fmt::fmt hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
