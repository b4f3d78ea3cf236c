dwell_test(tracing_test LIVE USES test_live)
