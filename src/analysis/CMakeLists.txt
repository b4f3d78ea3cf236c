dwell_library(analysis USES base model store)

# The files run in the order of their names, so a view's number is above those of the views it uses.
file(GLOB views CONFIGURE_DEPENDS *.sql)
set(joined ${CMAKE_CURRENT_BINARY_DIR}/analysis.sql)
add_custom_command(OUTPUT ${joined} DEPENDS ${views} COMMAND ${CMAKE_COMMAND} -E cat ${views} > ${joined})
dwell_embed(analysis analysis_sql ${joined})
