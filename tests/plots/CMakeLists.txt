dwell_test(plots_test USES render test_traces NEEDS dwell)
