dwell_test(cli_test USES cli test_traces NEEDS dwell)
