# The programs that tests and benchmarks record. They are built as production programs are:
# optimised and never sanitized, whatever the preset.
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

function(dwell_workload_program name)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE ${DWELL_WARNINGS} -O2 -g1 ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads)
endfunction()

dwell_workload_program(workload -fomit-frame-pointer)
dwell_workload_program(workload_fp -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer)
