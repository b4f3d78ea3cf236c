dwell_test(why_test SOURCES why_test.cpp USES test_traces NEEDS dwell)
dwell_test(why_live_test LIVE SOURCES live_test.cpp USES test_live)
