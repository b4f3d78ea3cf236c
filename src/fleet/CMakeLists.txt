dwell_library(fleet USES base binary http model store symbolize upload PkgConfig::libzstd
                        Threads::Threads)
