dwell_test(timeline_test USES web test_traces)
