dwell_library(os USES base)
