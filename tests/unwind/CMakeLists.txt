dwell_test(unwind_test SOURCES cfi_test.cpp stepping_test.cpp walk_test.cpp process_code.cpp
           USES unwind os PkgConfig::libdw)
