find_package(benchmark REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenBLAS CONFIG QUIET)

# Eigen has no run-time dispatch, so the peers alone are built for one processor.
set(ULPSCOPE_PEER_FLAGS -march=native CACHE STRING "Compiler flags for the reference's peers")
set_source_files_properties(peers.cc PROPERTIES COMPILE_OPTIONS "${ULPSCOPE_PEER_FLAGS}")

ulpscope_program(reference_bench
  float_table.cc limits.cc main.cc operands.cc other_tables.cc peers.cc timings.cc)
target_link_libraries(reference_bench PRIVATE
  ulpscope::reference benchmark::benchmark Eigen3::Eigen fmt::fmt hwy::hwy)

ulpscope_program(stack_time stack_time.cc)
target_link_libraries(stack_time PRIVATE ulpscope::reference fmt::fmt)

if(OpenBLAS_FOUND)
  target_compile_definitions(reference_bench PRIVATE ULPSCOPE_HAVE_OPENBLAS)
  target_include_directories(reference_bench SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
  target_link_libraries(reference_bench PRIVATE ${OpenBLAS_LIBRARIES})
else()
  message(STATUS "No OpenBLAS in CMAKE_PREFIX_PATH: reference_bench will run without that peer")
endif()
