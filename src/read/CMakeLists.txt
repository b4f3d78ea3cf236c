dwell_library(read USES base model perf_abi
                        PkgConfig::zlib PkgConfig::libzstd PkgConfig::liblzma
                        PkgConfig::libtraceevent PkgConfig::libxxhash tsl::robin_map)
