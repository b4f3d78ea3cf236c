dwell_library(upload USES base http model store PkgConfig::libxxhash PkgConfig::libzstd
                         Threads::Threads)
