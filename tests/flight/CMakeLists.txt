dwell_test(flight_test SOURCES window_test.cpp USES ingest)
dwell_test(flight_live_test LIVE SOURCES live_test.cpp USES test_live)
