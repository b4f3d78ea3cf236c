# Third-party libraries, each as an imported target.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tsl-robin-map REQUIRED)
foreach(library libbpf libelf libdw libdebuginfod libedit liblzma libseccomp libtraceevent
                libxxhash libzstd zlib RapidJSON)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
pkg_check_modules(babeltrace2 REQUIRED babeltrace2)  # Only its headers: it is loaded on first use.
find_library(IBERTY_LIBRARY iberty REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/DuckDB.cmake)
