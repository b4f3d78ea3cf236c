find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
dwell_test(rootless_test SOURCES bookkeeping_test.cpp properties_test.cpp strata_test.cpp
           USES record ${RAPIDCHECK_LIBRARY})
dwell_test(rootless_live_test LIVE SOURCES live_test.cpp USES record test_live)
