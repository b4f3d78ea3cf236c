dwell_test(web_test SOURCES client.cpp latency_test.cpp safety_test.cpp server_test.cpp sql_test.cpp
           USES web test_traces NEEDS dwell)
