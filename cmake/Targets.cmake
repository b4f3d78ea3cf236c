# The few kinds of target that the project has.

function(dwell_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Most of a build goes to the templates of libraries, which one unit instantiates only once. So a
# name in an anonymous namespace must be unique in its target.
option(DWELL_UNITY "Compile each target as one unit: quicker from scratch, slower after an edit" ON)

# Replaces the target's sources with one that includes them. CMake's own UNITY_BUILD writes absolute
# paths into that, which would keep checkouts from sharing their objects through ccache.
function(dwell_join_sources target)
  if(NOT DWELL_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(text "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${target}.joined.cpp)
  file(CONFIGURE OUTPUT ${joined} CONTENT "${text}")
  set_property(TARGET ${target} PROPERTY SOURCES ${joined})
  target_compile_options(${target} PRIVATE -iquote${PROJECT_SOURCE_DIR})
endfunction()

# Warnings, sanitizers and the include root.
function(dwell_defaults target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE ${DWELL_WARNINGS} ${DWELL_SANITIZERS})
  target_link_options(${target} PRIVATE ${DWELL_SANITIZERS} ${DWELL_LINK_OPTIONS}
                                        $<$<BOOL:${LLD}>:-fuse-ld=lld>)
  dwell_join_sources(${target})
endfunction()

# dwell_library(NAME [EXCEPT file...] [USES target...])
# One library of every .cpp file in and below the current folder.
function(dwell_library name)
  cmake_parse_arguments(arg "" "" "EXCEPT;USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources ${arg_EXCEPT} "")
  add_library(${name} STATIC ${sources})
  dwell_defaults(${name})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}
             OUTPUT_VARIABLE folder)
  if(TARGET note_blocks AND folder MATCHES "^src/")
    target_compile_options(${name} PRIVATE -Og -falign-functions=4 -fsanitize-coverage=trace-pc)
    target_link_libraries(${name} PUBLIC note_blocks)
  endif()
endfunction()

# dwell_embed(TARGET SYMBOL FILE)
# Links the file's bytes into the target; DWELL_EMBEDDED(SYMBOL) of base/embedded.h gives them.
function(dwell_embed target symbol file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.s)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
  .section .rodata
  .balign 8
  .global dwell_embedded_${symbol}, dwell_embedded_${symbol}_end
dwell_embedded_${symbol}:
  .incbin "${file}"
dwell_embedded_${symbol}_end:
  .byte 0
  .section .note.GNU-stack,"",@progbits
]])
  add_custom_command(OUTPUT ${source}.o DEPENDS ${source} ${file}
                     COMMAND ${CMAKE_C_COMPILER} -c ${source} -o ${source}.o
                     COMMENT "Embedding ${symbol}")
  target_sources(${target} PRIVATE ${source}.o)
endfunction()

# Test code is compiled without optimisation, which halves its build time. It has no precompiled
# header, since ccache cannot share what uses one between checkouts.
function(dwell_test_defaults target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE GTest::gmock)
endfunction()

# dwell_test(NAME [LIVE] [SOURCES file...] [USES target...] [NEEDS target...])
# A GoogleTest program, by default of the current folder's *_test.cpp files. LIVE tests record
# running programs, and have the label `live`. NEEDS names programs that they run.
function(dwell_test name)
  cmake_parse_arguments(arg "LIVE" "" "SOURCES;USES;NEEDS" ${ARGN})
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS *_test.cpp)
  endif()
  add_executable(${name} ${arg_SOURCES})
  dwell_defaults(${name})
  dwell_test_defaults(${name})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock GTest::gtest_main ${arg_USES})
  if(arg_NEEDS)
    add_dependencies(${name} ${arg_NEEDS})
  endif()
  set(properties TIMEOUT 180)
  if(arg_LIVE)
    list(APPEND properties LABELS live)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES ${properties})
endfunction()
