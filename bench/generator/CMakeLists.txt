add_executable(generate_recording main.cpp code.cpp machine.cpp)
dwell_defaults(generate_recording)
target_include_directories(generate_recording PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(generate_recording PRIVATE ingest store)
