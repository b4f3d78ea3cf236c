# Language level, optimisation, sanitizers and the compiler cache.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# It compiles as quickly as -O0 under the sanitizers, and runs much quicker.
set(CMAKE_CXX_FLAGS_SANITIZE "-Og")
set(CMAKE_CXX_FLAGS_THREADS "-Og")

set(DWELL_WARNINGS -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                   -Wno-missing-field-initializers)
option(DWELL_WERROR "Treat warnings as errors; they are kept clean for GCC 12" ON)
if(DWELL_WERROR)
  list(APPEND DWELL_WARNINGS -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It takes a source file that is part of a larger unit for a header.
  list(APPEND DWELL_WARNINGS $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlaps that do not exist in std::string concatenation (GCC bug 105329).
  list(APPEND DWELL_WARNINGS -Wno-restrict)
endif()

# Per target rather than global: the workloads that tests record must stay ordinary programs.
set(DWELL_SANITIZERS "")
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  # UBSan describes every check in data with pointers. Relocating them all, and searching them for
  # leaks, would be half of a short run.
  set(DWELL_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all -g1 -fdata-sections)
  set(DWELL_LINK_OPTIONS -no-pie LINKER:--gc-sections)
elseif(CMAKE_BUILD_TYPE STREQUAL "Threads")
  set(DWELL_SANITIZERS -fsanitize=thread -g1)
  set(DWELL_LINK_OPTIONS LINKER:--version-script=${PROJECT_SOURCE_DIR}/tests/threads/exports.map)
elseif(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  set(CMAKE_CXX_FLAGS_FUZZ "-O1 -D_GLIBCXX_ASSERTIONS")
  set(DWELL_SANITIZERS -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -g1
                       -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/ignored.txt)
  # The warnings are kept clean for GCC.
  set(DWELL_WARNINGS -w)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts in different folders share their objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

find_program(LLD ld.lld)
