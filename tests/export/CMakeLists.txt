find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
dwell_test(export_test SOURCES ${sources} NEEDS dwell
           USES render test_read test_recordings test_traces ${RAPIDCHECK_LIBRARY})
