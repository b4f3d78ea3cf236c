find_library(ZYDIS_LIBRARY Zydis REQUIRED)
dwell_library(unwind USES base binary ${ZYDIS_LIBRARY} tsl::robin_map)
