find_package(BLAS REQUIRED)
find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
# tools/test.sh gives a Python that has the packages that the tests need.
find_program(ULPSCOPE_PYTHON python3 HINTS /usr/bin REQUIRED)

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
ulpscope_test(gpu SOURCES gpu/*_test.cc LIBRARIES ulpscope::runner)
ulpscope_test(compare LIBRARIES ulpscope::runner SOURCES compare/*_test.cc)
ulpscope_test(library LIBRARIES ulpscope::ulpscope BLAS::BLAS Eigen3::Eigen
  SOURCES ../examples/consumer/*_test.cc)
target_compile_definitions(library_test PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
set_tests_properties(library PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=pocl.icd)

# Without libFuzzer they are compiled all the same, so that they keep up with the code.
foreach(source reference/array_file_fuzz.cc compare/text_fuzz.cc)
  get_filename_component(name ${source} NAME_WE)
  if(ULPSCOPE_FUZZERS)
    ulpscope_program(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
    ulpscope_configure(${name})
  endif()
  target_link_libraries(${name} PRIVATE ulpscope::runner)
endforeach()

add_library(faulty_driver MODULE gpu/faulty_driver.cc)
ulpscope_configure(faulty_driver)
target_link_libraries(faulty_driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faulty_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# The programs are tested from outside, with Python's own readers of what they write.
file(GLOB scripts CONFIGURE_DEPENDS tools/test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name "${script}")
  add_test(NAME ${name} COMMAND "${ULPSCOPE_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider "${script}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "ULPSCOPE_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

if(ULPSCOPE_PYTHON_MODULE)
  add_test(NAME python COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rs -p no:cacheprovider
    "${CMAKE_CURRENT_SOURCE_DIR}/python" "${PROJECT_SOURCE_DIR}/examples/python")
  set_tests_properties(python PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
