dwell_library(test_support USES base GTest::gtest)
dwell_test_defaults(test_support)
