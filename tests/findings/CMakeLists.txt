dwell_test(findings_test SOURCES rules_test.cpp USES test_recordings NEEDS dwell)
dwell_test(findings_live_test LIVE SOURCES live_test.cpp USES test_live)
