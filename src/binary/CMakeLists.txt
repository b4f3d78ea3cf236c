dwell_library(binary USES base os PkgConfig::libelf PkgConfig::libdw PkgConfig::liblzma
                          PkgConfig::libzstd PkgConfig::zlib ${CMAKE_DL_LIBS})
