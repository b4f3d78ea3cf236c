dwell_library(symbolize USES binary ${IBERTY_LIBRARY})
