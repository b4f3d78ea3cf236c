add_library(test_fleet STATIC fixture.cpp)
dwell_defaults(test_fleet)
dwell_test_defaults(test_fleet)
target_link_libraries(test_fleet PUBLIC fleet test_web GTest::gmock)
add_dependencies(test_fleet dwell)

dwell_test(fleet_test SOURCES answers_test.cpp faults_test.cpp push_test.cpp server_test.cpp
                              store_test.cpp
           USES test_fleet test_recordings NEEDS simulate_fleet workload)
dwell_test(agent_test LIVE SOURCES agent_test.cpp USES agent test_fleet test_live)
dwell_test(stalls_test SOURCES push_once_test.cpp stalls_test.cpp
           USES agent test_fleet test_recordings NEEDS workload)
