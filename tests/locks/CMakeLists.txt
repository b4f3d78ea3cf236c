dwell_test(locks_test SOURCES locks_test.cpp USES test_traces NEEDS dwell)
dwell_test(locks_live_test LIVE SOURCES live_test.cpp USES test_live)
