add_library(test_web STATIC client.cpp)
dwell_defaults(test_web)
dwell_test_defaults(test_web)
target_link_libraries(test_web PUBLIC http test_support test_traces GTest::gmock)

dwell_test(web_test USES web test_web NEEDS dwell)
