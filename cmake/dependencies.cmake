# What the libraries link. The installed package reads this file too.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)

# pthreadpool ships no CMake package.
if(NOT TARGET ulpscope::pthreadpool)
  find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h REQUIRED)
  find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)
  add_library(ulpscope::pthreadpool UNKNOWN IMPORTED)
  set_target_properties(ulpscope::pthreadpool PROPERTIES
    IMPORTED_LOCATION "${PTHREADPOOL_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${PTHREADPOOL_INCLUDE_DIR}")
endif()
