# The Python package. It is whole in python/ of the build tree, and pip installs it into a wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/ulpscope")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(ulpscope_python NB_SUPPRESS_WARNINGS ${sources})
ulpscope_configure(ulpscope_python)
target_link_libraries(ulpscope_python PRIVATE ulpscope::bench fmt::fmt)
# Another module's copy of a library must not take the place of ours.
target_link_options(ulpscope_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(ulpscope_python PROPERTIES OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY "${package}")
add_dependencies(ulpscope_python ulpscope_program)
nanobind_add_stub(ulpscope_python_stub MODULE _core OUTPUT "${package}/_core.pyi"
  PYTHON_PATH "${package}" DEPENDS ulpscope_python)

file(MAKE_DIRECTORY "${package}/bin")
file(GLOB files CONFIGURE_DEPENDS ulpscope/*.py ulpscope/py.typed)
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
foreach(program ulpscope ulpscope-worker)
  file(CREATE_LINK "../../../${program}" "${package}/bin/${program}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS ulpscope_python DESTINATION ulpscope)
  install(TARGETS ulpscope_program ulpscope-worker DESTINATION ulpscope/bin)
  install(FILES "${package}/_core.pyi" DESTINATION ulpscope)
endif()
