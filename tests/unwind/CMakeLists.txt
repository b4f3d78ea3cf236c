find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
dwell_test(unwind_test
           SOURCES cfi_test.cpp libdw_test.cpp stepping_test.cpp walk_test.cpp process_code.cpp
           USES unwind os PkgConfig::libdw ${RAPIDCHECK_LIBRARY})
