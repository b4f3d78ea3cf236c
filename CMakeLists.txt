cmake_minimum_required(VERSION 3.25)
project(dwell VERSION 0.1.0 LANGUAGES C CXX)

option(DWELL_TESTS "Build the tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

if(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  foreach(folder src/base src/model src/perf_abi src/read src/os src/binary src/unwind src/symbolize
                 tests/fuzz)
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

include(cmake/Browser.cmake)

if(CMAKE_BUILD_TYPE STREQUAL "Coverage")
  add_library(note_blocks STATIC tests/coverage/note_blocks.c)
  target_compile_options(note_blocks PRIVATE ${DWELL_WARNINGS} -O2)
endif()

dwell_add_folders(src)
add_subdirectory(packaging)
if(DWELL_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  dwell_add_folders(tests)
  dwell_add_folders(bench)
endif()
