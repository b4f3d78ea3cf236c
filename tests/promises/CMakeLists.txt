add_executable(list_declared list_declared.cpp)
dwell_defaults(list_declared)
dwell_test_defaults(list_declared)
target_link_libraries(list_declared PRIVATE cli)

include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
dwell_python_tests()
