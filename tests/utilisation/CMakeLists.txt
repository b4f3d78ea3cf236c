dwell_test(utilisation_test SOURCES idle_test.cpp io_test.cpp USES analysis record test_traces NEEDS dwell)
dwell_test(utilisation_live_test LIVE SOURCES live_test.cpp USES test_live)
