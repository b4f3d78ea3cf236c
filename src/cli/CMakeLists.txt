# The commands may use every other folder, each of which is a library of the same name.
file(GLOB folders RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*)
list(REMOVE_ITEM folders cli)
list(TRANSFORM folders REPLACE "(.+)" "$<TARGET_NAME_IF_EXISTS:\\1>")
dwell_library(cli EXCEPT main.cpp parser.cpp version.cpp
                  USES ${folders} CLI11::CLI11 PkgConfig::libedit)
# CLI11 takes three times as long to compile with optimisation, and runs once.
target_sources(cli PRIVATE parser.cpp)
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0)

include(${PROJECT_SOURCE_DIR}/cmake/Version.cmake)

add_executable(dwell main.cpp)
dwell_defaults(dwell)
target_link_libraries(dwell PRIVATE version cli)
set_target_properties(dwell PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
