dwell_library(analysis USES base model store)

# The files run in the order of their names, so a view's number is above those of the views it uses.
file(GLOB views CONFIGURE_DEPENDS *.sql)
set(joined ${CMAKE_CURRENT_BINARY_DIR}/analysis.sql)
add_custom_command(OUTPUT ${joined} DEPENDS ${views} COMMAND ${CMAKE_COMMAND} -E cat ${views} > ${joined})
dwell_embed(analysis analysis_sql ${joined})

# A file in findings/kinds is a kind of finding.
file(GLOB kinds CONFIGURE_DEPENDS findings/kinds/*.sql)
set(joined ${CMAKE_CURRENT_BINARY_DIR}/finding_kinds.sql)
add_custom_command(OUTPUT ${joined} DEPENDS ${kinds} COMMAND ${CMAKE_COMMAND} -E cat ${kinds} > ${joined})
dwell_embed(analysis finding_kinds ${joined})
dwell_embed(analysis finding_inputs findings/inputs.sql)
dwell_embed(analysis findings_ranked findings/ranked.sql)
