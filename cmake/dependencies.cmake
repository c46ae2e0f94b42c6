# What the libraries link. The installed package reads this file too.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)

# These ship no CMake package.
foreach(library pthreadpool xxhash)
  if(NOT TARGET ulpscope::${library})
    find_path(${library}_INCLUDE_DIR ${library}.h REQUIRED)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    add_library(ulpscope::${library} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(ulpscope::${library} PROPERTIES
      IMPORTED_LOCATION "${${library}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${${library}_INCLUDE_DIR}")
  endif()
endforeach()
