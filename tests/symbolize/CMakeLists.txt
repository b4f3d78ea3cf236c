add_executable(symbolize_probe probe.cpp)
dwell_defaults(symbolize_probe)
target_link_libraries(symbolize_probe PRIVATE symbolize)

add_library(test_workshop STATIC workshop.cpp)
dwell_defaults(test_workshop)
dwell_test_defaults(test_workshop)
target_link_libraries(test_workshop PUBLIC test_support symbolize)
add_dependencies(test_workshop symbolize_probe)

dwell_test(symbolize_test SOURCES files_test.cpp names_test.cpp USES test_workshop)
dwell_test(binary_matrix_test LIVE SOURCES matrix_test.cpp USES test_workshop test_live)
