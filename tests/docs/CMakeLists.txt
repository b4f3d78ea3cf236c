add_executable(generate_reference generate_reference.cpp)
dwell_defaults(generate_reference)
dwell_test_defaults(generate_reference)
target_link_libraries(generate_reference PRIVATE cli test_recordings test_support)

dwell_test(docs_test SOURCES docs_test.cpp example_reader.cpp USES test_fuzz test_recordings
           NEEDS dwell generate_reference)
