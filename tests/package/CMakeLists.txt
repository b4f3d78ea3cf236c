include(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake)
dwell_python_tests()
