find_package(Eigen3 REQUIRED NO_MODULE)
find_package(rapidcheck REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

ulpscope_test(reference
  SOURCES accuracy_test.cc array_file_test.cc format_test.cc magnitude_test.cc product_test.cc
    quantised_test.cc tensor_test.cc
  LIBRARIES ulpscope::reference Eigen3::Eigen hwy::hwy rapidcheck "${MPFR_LIBRARY}")
