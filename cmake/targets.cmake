# How every target of this project is compiled.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Headers are "ulpscope/FOLDER/NAME.h" in the build tree, as they are once installed.
set(ULPSCOPE_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${ULPSCOPE_INCLUDE_DIR}/ulpscope")
foreach(folder base reference gpu compare bench tools tests)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${ULPSCOPE_INCLUDE_DIR}/ulpscope/${folder}"
    SYMBOLIC)
endforeach()

function(ulpscope_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # A project that fetches this one builds only what it links or asks for.
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${ULPSCOPE_INCLUDE_DIR}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  # Without contraction, arithmetic gives the same bits on every machine. A project that fetches
  # this one may have asked for fast math, which would remove every test for a NaN.
  # Position-independent code would otherwise inline no function that another file can call.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off
    -fno-semantic-interposition -Wall -Wextra -Wshadow
    -Wno-missing-field-initializers $<$<BOOL:${ULPSCOPE_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # It warns falsely about joining strings (GCC bug 105329).
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  # Optimising GCC 12 warns falsely about what is in a precompiled header.
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(ULPSCOPE_PRECOMPILE AND count GREATER 5)
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map>
      <memory> <optional> <set> <span> <string> <vector> <fmt/format.h> <fmt/ranges.h>)
  endif()
endfunction()

# A static library of the files that match the patterns, known to its users as ulpscope::NAME.
function(ulpscope_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(ulpscope_${name} STATIC ${sources})
  add_library(ulpscope::${name} ALIAS ulpscope_${name})
  set_target_properties(ulpscope_${name} PROPERTIES EXPORT_NAME ${name})
  ulpscope_configure(ulpscope_${name})
endfunction()

function(ulpscope_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  ulpscope_configure(${name})
endfunction()

# Gives `target` a function `const EmbeddedFiles& NAME()` with the files that match the patterns,
# which are relative to the current source folder.
function(ulpscope_embed target name)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGN})
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DFILES=${files}" "-DOUTPUT=${output}"
      -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS ${files} "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
