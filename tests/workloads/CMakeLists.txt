# The programs that tests and benchmarks record. They are built as production programs are:
# optimised and never sanitized, whatever the preset.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

function(dwell_workload_program name)
  add_executable(${name} ${sources})
  dwell_join_sources(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE ${DWELL_WARNINGS} -O2 -g1 ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads)
endfunction()

dwell_workload_program(workload -fomit-frame-pointer)
dwell_workload_program(workload_fp -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer)

foreach(plugin first_plugin second_plugin)
  add_library(${plugin} MODULE plugin/plugin.cpp)
  target_include_directories(${plugin} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${plugin} PRIVATE PLUGIN_FUNCTION=in_${plugin})
  target_compile_options(${plugin} PRIVATE ${DWELL_WARNINGS} -O2 -fomit-frame-pointer)
  add_dependencies(workload ${plugin})
endforeach()
