dwell_test(store_test USES test_recordings)
