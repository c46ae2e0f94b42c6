# Installing the programs, the libraries and the manual, and packing them as a .deb.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ulpscope")

install(TARGETS ulpscope_program)
install(TARGETS ulpscope ulpscope_base ulpscope_reference ulpscope_compare ulpscope_gpu
  ulpscope_runner ulpscope_bench ulpscope-worker EXPORT ulpscope)

# The headers that docs/library.md names, and those that they include.
set(headers compare/check.h compare/check_function.h compare/check_kernel.h compare/matchers.h
  reference/adapt.h reference/array_file.h reference/expand.h reference/product.h)
set(installed "")
while(headers)
  list(POP_FRONT headers header)
  if(NOT header IN_LIST installed)
    list(APPEND installed ${header})
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES ${header} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/ulpscope/${folder}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(STRINGS ${header} included REGEX "^#include \"ulpscope/")
    list(TRANSFORM included REPLACE "^#include \"ulpscope/(.*)\".*" "\\1")
    list(APPEND headers ${included})
  endif()
endwhile()
install(FILES README.md CHANGELOG.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}" USE_SOURCE_PERMISSIONS)

install(EXPORT ulpscope NAMESPACE ulpscope:: FILE targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(ulpscope-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ulpscope-config.cmake cmake/dependencies.cmake
  "${PROJECT_BINARY_DIR}/ulpscope-config-version.cmake" DESTINATION "${package_dir}")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ulpscope maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Checks GEMM, fully-connected and expand kernels on OpenCL devices,
reports their error and speed, and says what is wrong with one that fails.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What find_package(ulpscope) needs, beside the shared libraries that are found for the programs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libfmt-dev, libhwy-dev, libpthreadpool-dev, libpugixml-dev, libtomlplusplus-dev, libxxhash-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
