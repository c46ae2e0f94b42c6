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
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)

add_executable(product_test product_test.cc)
target_link_libraries(product_test PRIVATE
  ulpscope::compare Eigen3::Eigen GTest::gmock GTest::gtest_main)
