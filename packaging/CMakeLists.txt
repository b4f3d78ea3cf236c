# What `cmake --install` installs. The target `installable` builds all of it.
include(GNUInstallDirs)

# The program is linked a second time, to find DuckDB from wherever bin/ is moved. For CMake to edit
# that path in build/dwell instead, it would pad it with empty entries, and with those the loader
# looks for libraries in the current folder.
add_executable(installed_dwell ${PROJECT_SOURCE_DIR}/src/cli/main.cpp)
dwell_defaults(installed_dwell)
target_link_libraries(installed_dwell PRIVATE version cli)
set_target_properties(installed_dwell PROPERTIES OUTPUT_NAME dwell BUILD_WITH_INSTALL_RPATH ON
                                                 INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS installed_dwell DESTINATION bin)

set(licences ${CMAKE_INSTALL_DOCDIR}/licences)
if(DWELL_DUCKDB_LICENCES)
  set_property(TARGET installed_dwell PROPERTY INSTALL_RPATH $ORIGIN/../lib/dwell)
  install(FILES ${PROJECT_BINARY_DIR}/lib/libduckdb.so DESTINATION lib/dwell)
  file(COPY_FILE ${DWELL_DUCKDB_LICENCES} ${CMAKE_CURRENT_BINARY_DIR}/duckdb.txt ONLY_IF_DIFFERENT)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/duckdb.txt DESTINATION ${licences})
endif()
install(FILES ${DWELL_UI_LICENCES} DESTINATION ${licences} RENAME browser-view.txt)

# The packages whose code is compiled into the program. Only Debian's place for licences is known.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compiled-in.txt)
file(STRINGS compiled-in.txt packages REGEX "^[^#]")
foreach(package IN LISTS packages)
  file(REAL_PATH /usr/share/doc/${package}/copyright licence)
  install(FILES ${licence} DESTINATION ${licences} RENAME ${package}.txt OPTIONAL)
endforeach()

install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)
# Where the manual's link to it leads.
install(FILES ${PROJECT_SOURCE_DIR}/src/upload/upload.proto
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/src/upload)
install(DIRECTORY systemd/ DESTINATION lib/systemd/system)

file(GLOB sources CONFIGURE_DEPENDS generate/*.cpp)
add_executable(generate_shared_files ${sources})
dwell_defaults(generate_shared_files)
target_compile_options(generate_shared_files PRIVATE -O0)
target_link_libraries(generate_shared_files PRIVATE cli)
dwell_embed(generate_shared_files bash_completion completion/dwell.bash)
dwell_embed(generate_shared_files fish_completion completion/dwell.fish)
dwell_embed(generate_shared_files zsh_completion completion/dwell.zsh)

string(TIMESTAMP today %Y-%m-%d UTC)  # Or SOURCE_DATE_EPOCH.
set(share ${CMAKE_CURRENT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/man/man1/dwell.1 DEPENDS generate_shared_files
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}
                   COMMAND generate_shared_files ${share} ${PROJECT_VERSION} ${today}
                   COMMENT "Generating the man pages and completions")
install(DIRECTORY ${share}/man/ TYPE MAN)
install(DIRECTORY ${share}/bash-completion ${share}/fish ${share}/zsh TYPE DATA)

add_custom_target(installable ALL DEPENDS installed_dwell ${share}/man/man1/dwell.1)
