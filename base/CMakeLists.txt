ulpscope_library(base claim.cc file.cc interrupt.cc layout.cc names.cc operation.cc text.cc
  type.cc)
target_link_libraries(ulpscope_base PRIVATE fmt::fmt ulpscope::xxhash
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
