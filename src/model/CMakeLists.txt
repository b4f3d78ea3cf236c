dwell_library(model USES base PkgConfig::libseccomp)
