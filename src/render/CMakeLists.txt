dwell_library(render USES base model)
