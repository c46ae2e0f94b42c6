cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(ULPSCOPE_GIT_URL "" CACHE STRING "Fetch ulpscope from here, rather than find it installed")
if(ULPSCOPE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ulpscope GIT_REPOSITORY "${ULPSCOPE_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(ulpscope)
else()
  find_package(ulpscope REQUIRED)
endif()
find_package(BLAS REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)

# Judges results that were computed anywhere, and functions. It needs no OpenCL.
add_executable(product_test function_test.cc product_test.cc)
target_link_libraries(product_test PRIVATE
  ulpscope::compare BLAS::BLAS Eigen3::Eigen GTest::gmock GTest::gtest_main)

# Runs OpenCL kernels, through a worker that must lie beside it or on PATH.
add_executable(kernel_test kernel_test.cc)
target_link_libraries(kernel_test PRIVATE ulpscope::ulpscope GTest::gmock GTest::gtest_main)
target_compile_definitions(kernel_test PRIVATE EXAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/..")
add_custom_command(TARGET kernel_test POST_BUILD COMMAND "${CMAKE_COMMAND}" -E copy
  $<TARGET_FILE:ulpscope::worker> $<TARGET_FILE_DIR:kernel_test>)
