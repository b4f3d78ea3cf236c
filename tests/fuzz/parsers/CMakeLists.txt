dwell_library(test_fuzz_parsers EXCEPT libfuzzer.cpp parsers_test.cpp USES symbolize unwind)
target_include_directories(test_fuzz_parsers PUBLIC ${PROJECT_SOURCE_DIR}/tests)

# The seeds that are binaries: small libraries without padding, so that mutations hit something.
set(source ${PROJECT_SOURCE_DIR}/tests/symbolize/programs/nap.c)
set(dwarf4 -gdwarf-4)
set(dwarf5 -gdwarf-5)
set(compressed -g -gz=zlib)
set(needy -Wl,--no-as-needed,-lc,-rpath,/opt/lib:/lib)
foreach(seed dwarf4 dwarf5 compressed needy)
  add_custom_command(OUTPUT ${seed}.so DEPENDS ${source}
                     COMMAND ${CMAKE_C_COMPILER} -O2 ${${seed}} -fPIC -shared -nostdlib
                             -Wl,--build-id,-z,noseparate-code,-z,norelro ${source} -o ${seed}.so)
  dwell_embed(test_fuzz_parsers fuzz_${seed} ${CMAKE_CURRENT_BINARY_DIR}/${seed}.so)
endforeach()

if(NOT CMAKE_BUILD_TYPE STREQUAL "Fuzz")
  dwell_test_defaults(test_fuzz_parsers)
  target_link_libraries(test_fuzz_parsers PUBLIC cli)
  dwell_test(fuzz_parsers_test USES test_fuzz_parsers)
  return()
endif()

# Only these files of their folders, which would otherwise bring in the whole program.
set(parsers cli/config_file.cpp cli/moment.cpp cli/user_files.cpp doctor/needs.cpp http/client.cpp
            http/http.cpp http/sockets.cpp http/stream.cpp read/ctf/salvage.cpp
            record/rootless/task_files.cpp upload/buckets.cpp upload/decode.cpp upload/encode.cpp
            upload/identity.cpp web/guard.cpp web/parameters.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(fuzz_parsers libfuzzer.cpp ${parsers})
dwell_defaults(fuzz_parsers)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)
target_link_libraries(fuzz_parsers PRIVATE test_fuzz_parsers model PkgConfig::httplib
                                           PkgConfig::libxxhash PkgConfig::openssl)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz_parsers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS parsers.inc)
file(STRINGS parsers.inc names REGEX "^DWELL_PARSER")
list(TRANSFORM names REPLACE "DWELL_PARSER\\(([a-z0-9_]+)\\).*" "\\1")
foreach(name IN LISTS names)
  file(CREATE_LINK fuzz_parsers ${PROJECT_BINARY_DIR}/fuzz_${name} SYMBOLIC)
endforeach()
