dwell_library(test_traces EXCEPT views_test.cpp USES ingest test_recordings test_support)
dwell_test_defaults(test_traces)
dwell_test(trace_views_test USES test_traces)
