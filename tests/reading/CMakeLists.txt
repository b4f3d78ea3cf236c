dwell_test(reading_test USES render test_recordings NEEDS dwell)
