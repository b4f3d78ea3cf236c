# Each class of the current folder's *_test.py files is the test FOLDER.CLASS, run by unittest.
# They find the build in DWELL_BUILD, and may import from tests/support.
function(dwell_python_tests)
  find_program(PYTHON python3 REQUIRED)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB files CONFIGURE_DEPENDS *_test.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file STEM module)
    file(STRINGS ${file} classes REGEX "^class .*TestCase\\):")
    list(TRANSFORM classes REPLACE "^class ([A-Za-z]+).*" "\\1")
    foreach(class IN LISTS classes)
      add_test(NAME ${folder}.${class} COMMAND ${PYTHON} -B -m unittest -v ${module}.${class}
               WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
      set_tests_properties(${folder}.${class} PROPERTIES TIMEOUT 400
        ENVIRONMENT "DWELL_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
    endforeach()
  endforeach()
endfunction()
