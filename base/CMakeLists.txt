ulpscope_library(base *.cc)
target_link_libraries(ulpscope_base PRIVATE fmt::fmt tomlplusplus::tomlplusplus ulpscope::xxhash Threads::Threads
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
