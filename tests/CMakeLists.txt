find_package(GTest REQUIRED)

# One GoogleTest program a folder: ulpscope_test(NAME SOURCES ... LIBRARIES ...).
function(ulpscope_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  ulpscope_program(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main fmt::fmt)
  # Tests spend their time in the libraries, and compile faster with little optimisation.
  target_compile_options(${name}_test PRIVATE -O1)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

add_subdirectory(reference)
