dwell_test(tracepoints_test LIVE USES record test_live)
