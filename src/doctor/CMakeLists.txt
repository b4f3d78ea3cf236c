dwell_library(doctor USES base os binary unwind symbolize record render)
