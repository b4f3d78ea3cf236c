dwell_library(record USES base model os perf_abi PkgConfig::libbpf)

find_program(BPF_CLANG clang REQUIRED)
set(object ${CMAKE_CURRENT_BINARY_DIR}/recorder.bpf.o)
# -g gives the type information that libbpf relocates with; v3 has the atomic instructions.
add_custom_command(
  OUTPUT ${object}
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall -Werror
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -fdebug-compilation-dir=.
          -I${PROJECT_SOURCE_DIR}/src -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
          -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/bpf/recorder.bpf.c -o ${object}
  DEPENDS bpf/recorder.bpf.c
  DEPFILE ${object}.d
  COMMENT "Building the BPF program")
dwell_embed(record bpf_recorder ${object})
