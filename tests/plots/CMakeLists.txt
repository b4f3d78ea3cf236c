dwell_test(plots_test SOURCES diff_test.cpp latency_test.cpp plot_test.cpp
           USES render test_traces NEEDS dwell)
dwell_test(plots_live_test LIVE SOURCES live_test.cpp USES analysis test_live)
