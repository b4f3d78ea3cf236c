# The library `version`, for src/cli. Every build looks the commit up, and embeds it as data: a new
# commit compiles nothing, and links only the program again.
set(commit_file ${CMAKE_CURRENT_BINARY_DIR}/commit.txt)
add_custom_target(commit BYPRODUCTS ${commit_file} COMMENT "Looking up the commit"
                  COMMAND ${CMAKE_COMMAND} -D SOURCE=${PROJECT_SOURCE_DIR} -D OUTPUT=${commit_file}
                          -P ${CMAKE_CURRENT_LIST_DIR}/scripts/commit.cmake)

add_library(version STATIC version.cpp)
dwell_defaults(version)
target_compile_definitions(version PRIVATE DWELL_VERSION="${PROJECT_VERSION}")
target_link_libraries(version PRIVATE fleet store upload)
add_dependencies(version commit)
dwell_embed(version commit ${commit_file})
