dwell_library(perf_abi USES base model PkgConfig::libtraceevent)
