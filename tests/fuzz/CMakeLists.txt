add_subdirectory(parsers)

# Every build compiles this, and read_test replays the fixtures through it.
file(GLOB others CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} parsers/*.cpp)
dwell_library(test_fuzz EXCEPT ${others} USES read PkgConfig::RapidJSON)
target_include_directories(test_fuzz PUBLIC ${PROJECT_SOURCE_DIR}/tests)
if(NOT CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  return()
endif()

set(registry ${PROJECT_SOURCE_DIR}/src/read/formats.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
file(STRINGS ${registry} formats REGEX "^DWELL_FORMAT")
list(TRANSFORM formats REPLACE "DWELL_FORMAT\\(([a-z0-9_]+)\\).*" "\\1")
list(REMOVE_ITEM formats ctf)  # libbabeltrace2 parses it, from a folder.
foreach(format IN LISTS formats)
  add_executable(fuzz_${format} libfuzzer.cpp)
  dwell_defaults(fuzz_${format})
  target_link_libraries(fuzz_${format} PRIVATE test_fuzz)
  target_link_options(fuzz_${format} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${format} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
