cmake_minimum_required(VERSION 3.22)
project(ulpscope VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Checks OpenCL matrix and tensor kernels against an fp64 reference")

option(ULPSCOPE_TESTS "Build the tests" OFF)
option(ULPSCOPE_BENCHMARKS "Build the Google Benchmark programs" OFF)
option(ULPSCOPE_FUZZERS "Build the libFuzzer programs; needs Clang and ULPSCOPE_TESTS" OFF)
option(ULPSCOPE_PYTHON_MODULE "Build the Python package; Python_EXECUTABLE needs nanobind" OFF)
option(ULPSCOPE_PRECOMPILE "Precompile the usual headers, for a build without optimisation" OFF)
option(ULPSCOPE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
find_package(nlohmann_json REQUIRED)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(base)
add_subdirectory(reference)
add_subdirectory(gpu)
add_subdirectory(compare)
add_subdirectory(bench)
add_subdirectory(tools)

add_library(ulpscope INTERFACE)
add_library(ulpscope::ulpscope ALIAS ulpscope)
target_link_libraries(ulpscope INTERFACE ulpscope::bench)

if(ULPSCOPE_PYTHON_MODULE)
  add_subdirectory(tools/python)
endif()

# A wheel holds only the Python package.
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(ULPSCOPE_BENCHMARKS)
  add_subdirectory(bench/cpu)
endif()

if(ULPSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
