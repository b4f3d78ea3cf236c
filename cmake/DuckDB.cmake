# Defines DuckDB::duckdb. Debian 12 has no DuckDB, so without an installed one this takes its
# makers' own build from npm, pinned by hash, and keeps it in the user's cache folder. Then
# DWELL_DUCKDB_LICENCES names a file with the licences of that build.
include(${CMAKE_CURRENT_LIST_DIR}/Downloads.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/DuckDBLicences.cmake)

find_path(DUCKDB_INCLUDE_DIR duckdb.h)
find_library(DUCKDB_LIBRARY duckdb)

add_library(DuckDB::duckdb SHARED IMPORTED GLOBAL)
if(DUCKDB_INCLUDE_DIR AND DUCKDB_LIBRARY)
  # The header has no version, but this function came with 1.4.
  file(STRINGS ${DUCKDB_INCLUDE_DIR}/duckdb.h recent REGEX duckdb_appender_create_query)
  if(NOT recent)
    message(FATAL_ERROR "The DuckDB in ${DUCKDB_INCLUDE_DIR} is older than 1.4. Upgrade it, or name "
                        "another with -DDUCKDB_INCLUDE_DIR=FOLDER -DDUCKDB_LIBRARY=FILE.")
  endif()
  set_target_properties(DuckDB::duckdb PROPERTIES IMPORTED_LOCATION ${DUCKDB_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${DUCKDB_INCLUDE_DIR})
  return()
endif()

if(DWELL_OFFLINE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "DuckDB is not installed, and is fetched only for x86-64 and without "
                      "DWELL_OFFLINE. Install duckdb.h and libduckdb.so of 1.4 or later, or name "
                      "their prefix with -DCMAKE_PREFIX_PATH=FOLDER.")
endif()

function(dwell_fetch_duckdb cache licences)
  set(scratch ${cache}/fetching)
  if(NOT EXISTS ${cache}/libduckdb.so)
    dwell_unpack_from_npm(@duckdb/node-bindings-linux-x64@1.4.4-r.4
      732fac4dc6b8f198870b9c4bb6ddf13544466daca00ad28ba2f1d80de5d7aa4b ${scratch} package/libduckdb.so)
    file(RENAME ${scratch}/package/libduckdb.so ${cache}/libduckdb.so)
  endif()
  if(NOT EXISTS ${cache}/duckdb.h OR NOT EXISTS ${licences})
    dwell_unpack_from_npm(duckdb@1.4.4
      5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed ${scratch}
      package/LICENSE package/src/duckdb)
    dwell_write_duckdb_licences(${scratch}/package ${scratch}/licences.txt)
    file(RENAME ${scratch}/licences.txt ${licences})
    file(RENAME ${scratch}/package/src/duckdb/src/include/duckdb.h ${cache}/duckdb.h)
  endif()
  file(REMOVE_RECURSE ${scratch})
endfunction()

set(cache ${DWELL_CACHE}/duckdb-1.4.4)
file(MD5 ${CMAKE_CURRENT_LIST_DIR}/DuckDBLicences.cmake recipe)
set(DWELL_DUCKDB_LICENCES ${cache}/licences-${recipe}.txt)
file(LOCK ${cache} DIRECTORY)
dwell_fetch_duckdb(${cache} ${DWELL_DUCKDB_LICENCES})
file(LOCK ${cache} DIRECTORY RELEASE)

# A copy beside the program, so that whoever can run build/dwell can load the library too.
file(COPY ${cache}/libduckdb.so DESTINATION ${PROJECT_BINARY_DIR}/lib)
file(COPY ${cache}/duckdb.h DESTINATION ${PROJECT_BINARY_DIR}/include)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set_target_properties(DuckDB::duckdb PROPERTIES
  IMPORTED_LOCATION ${PROJECT_BINARY_DIR}/lib/libduckdb.so
  INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)
