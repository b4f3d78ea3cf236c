# For the tests and the benchmarks alike, so they are optimised.
add_executable(simulate_fleet main.cpp fleet.cpp)
dwell_defaults(simulate_fleet)
target_include_directories(simulate_fleet PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(simulate_fleet PRIVATE upload)

add_executable(roll_up_store roll_up.cpp)
dwell_defaults(roll_up_store)
target_link_libraries(roll_up_store PRIVATE fleet)
