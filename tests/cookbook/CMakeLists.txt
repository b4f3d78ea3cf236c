dwell_test(cookbook_test LIVE USES test_live)
