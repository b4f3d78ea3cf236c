dwell_test(hostile_test USES cli test_traces NEEDS dwell)
