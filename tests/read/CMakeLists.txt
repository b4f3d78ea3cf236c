file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
dwell_library(test_read EXCEPT ${tests} USES importer test_support)
dwell_test_defaults(test_read)
dwell_test(read_test USES test_read test_fuzz NEEDS dwell workload_fp)
