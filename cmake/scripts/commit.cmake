# Usage: cmake -D SOURCE=FOLDER -D OUTPUT=FILE -P commit.cmake
#
# Writes the name of the source's commit, and leaves the file alone if it has that already.
cmake_minimum_required(VERSION 3.25)

# `git archive` puts the commit here (see .gitattributes).
set(archived "$Format:%H$")

set(commit unknown)
if(archived MATCHES "^[0-9a-f]+$")
  string(SUBSTRING ${archived} 0 12 commit)
elseif(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                  WORKING_DIRECTORY ${SOURCE} RESULT_VARIABLE status OUTPUT_VARIABLE described
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(status EQUAL 0)
    set(commit ${described})
  endif()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT ${commit})
