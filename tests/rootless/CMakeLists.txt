dwell_test(rootless_test SOURCES bookkeeping_test.cpp USES record)
dwell_test(rootless_live_test LIVE SOURCES live_test.cpp USES record test_live)
