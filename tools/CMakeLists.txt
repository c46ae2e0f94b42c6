find_package(CLI11 REQUIRED)

ulpscope_program(ulpscope_program *.cc)
set_target_properties(ulpscope_program PROPERTIES OUTPUT_NAME ulpscope)
target_link_libraries(ulpscope_program PRIVATE ulpscope::bench CLI11::CLI11 fmt::fmt)
add_dependencies(ulpscope_program ulpscope-worker)
