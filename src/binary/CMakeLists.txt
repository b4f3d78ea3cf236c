dwell_library(binary USES base PkgConfig::libelf PkgConfig::libdw PkgConfig::libdebuginfod
                  PkgConfig::liblzma PkgConfig::libzstd PkgConfig::zlib)
