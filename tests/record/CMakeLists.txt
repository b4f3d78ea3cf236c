add_subdirectory(fixture)
dwell_test(record_test LIVE USES test_live)
