# What the build takes from npm as plain files, and the switch that forbids all downloads.
option(DWELL_OFFLINE "Download nothing: use an installed DuckDB and a prebuilt browser view" OFF)

if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(DWELL_CACHE $ENV{XDG_CACHE_HOME}/dwell-build)
elseif(IS_DIRECTORY "$ENV{HOME}")
  set(DWELL_CACHE $ENV{HOME}/.cache/dwell-build)
else()
  set(DWELL_CACHE ${PROJECT_BINARY_DIR})
endif()

# dwell_unpack_from_npm(PACKAGE SHA256 FOLDER PATTERN...)
# Leaves the matching members in FOLDER/package, and nothing else there. No script of the package runs.
function(dwell_unpack_from_npm package sha256 folder)
  find_program(NPM npm REQUIRED)
  message(STATUS "Fetching ${package}")
  file(REMOVE_RECURSE ${folder})
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND ${NPM} pack --silent --ignore-scripts --prefer-offline ${package}
                  WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE archive
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(SHA256 ${folder}/${archive} found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${package} has the SHA-256 ${found}; expected ${sha256}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/${archive} DESTINATION ${folder} PATTERNS ${ARGN})
endfunction()
