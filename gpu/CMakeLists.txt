find_package(OpenCL REQUIRED)
find_path(CLHPP_INCLUDE_DIR CL/opencl.hpp REQUIRED)
find_package(CLBlast QUIET)
set(has_clblast "ULPSCOPE_HAS_CLBLAST=$<BOOL:${CLBlast_FOUND}>")

ulpscope_library(gpu *.cc forms/*.cc)
ulpscope_embed(ulpscope_gpu gpu_files kernels/* clblast/* probes/* standalone/*)
target_compile_definitions(ulpscope_gpu PRIVATE ${has_clblast})
target_include_directories(ulpscope_gpu SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(ulpscope_gpu PUBLIC ulpscope::base
  PRIVATE fmt::fmt tomlplusplus::tomlplusplus Threads::Threads
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

ulpscope_program(ulpscope-worker worker/*.cc)
add_executable(ulpscope::worker ALIAS ulpscope-worker)
set_target_properties(ulpscope-worker PROPERTIES EXPORT_NAME worker)
target_compile_definitions(ulpscope-worker PRIVATE ${has_clblast})
target_include_directories(ulpscope-worker SYSTEM PRIVATE "${CLHPP_INCLUDE_DIR}")
target_link_libraries(ulpscope-worker PRIVATE ulpscope::gpu OpenCL::OpenCL fmt::fmt Threads::Threads
  ${CMAKE_DL_LIBS} $<$<BOOL:${CLBlast_FOUND}>:clblast>)
