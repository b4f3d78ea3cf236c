dwell_library(record USES base model os perf_abi PkgConfig::libbpf)
