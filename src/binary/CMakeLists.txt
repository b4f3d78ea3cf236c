dwell_library(binary USES base os PkgConfig::libelf PkgConfig::libdw PkgConfig::libdebuginfod
                  PkgConfig::liblzma PkgConfig::libzstd PkgConfig::zlib)
