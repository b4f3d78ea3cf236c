file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
dwell_library(test_read EXCEPT ${tests} USES importer test_support)
dwell_test_defaults(test_read)

file(GLOB live CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_live_test.cpp)
list(REMOVE_ITEM tests ${live})
dwell_test(read_test SOURCES ${tests} USES analysis test_read test_fuzz NEEDS dwell)
dwell_test(read_live_test LIVE SOURCES ${live} USES test_read NEEDS workload workload_fp)
