dwell_test(cli_test USES cli test_recordings NEEDS dwell)
