ulpscope_library(base file.cc names.cc operation.cc type.cc)
target_link_libraries(ulpscope_base PRIVATE fmt::fmt)
