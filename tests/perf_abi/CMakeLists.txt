dwell_test(perf_abi_test USES perf_abi record)
