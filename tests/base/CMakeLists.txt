dwell_test(base_test USES base os model)
