find_package(Eigen3 REQUIRED NO_MODULE)

ulpscope_library(bench bench.cc bench_arrays.cc host.cc peak.cc timing.cc)
target_link_libraries(ulpscope_bench PUBLIC ulpscope::runner PRIVATE fmt::fmt)

function(ulpscope_eigen_product width)
  add_library(ulpscope_eigen_${width} OBJECT eigen_product.cc)
  ulpscope_configure(ulpscope_eigen_${width})
  target_link_libraries(ulpscope_eigen_${width} PRIVATE Eigen3::Eigen)
  target_compile_definitions(ulpscope_eigen_${width} PRIVATE NDEBUG
    Eigen=Eigen_${width} ULPSCOPE_EIGEN_PRODUCT=eigen_product_${width})
  # Always optimised: the standard library's helpers must be inlined, not shared between widths.
  # GCC 12 wrongly warns about its own AVX-512 intrinsics.
  target_compile_options(ulpscope_eigen_${width} PRIVATE -O3 -ffp-contract=fast -fno-sanitize=all
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized> ${ARGN})
  target_sources(ulpscope_bench PRIVATE $<TARGET_OBJECTS:ulpscope_eigen_${width}>)
endfunction()

ulpscope_eigen_product(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  ulpscope_eigen_product(avx2 -mavx2 -mfma)
  ulpscope_eigen_product(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()

if(ULPSCOPE_BENCHMARKS)
  find_package(benchmark REQUIRED)
  ulpscope_program(kernel_bench kernel_bench.cc)
  target_link_libraries(kernel_bench PRIVATE ulpscope::bench benchmark::benchmark fmt::fmt)
  add_dependencies(kernel_bench ulpscope-worker)
endif()
