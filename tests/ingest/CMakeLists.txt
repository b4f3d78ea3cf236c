# Built as production code is, whatever the preset. The plugins differ only in a name, so that the
# second fits exactly where the first was.
foreach(name alpha omega)
  add_library(plugin_${name} MODULE programs/plugin.cpp)
  target_compile_definitions(plugin_${name} PRIVATE PLUGIN_FUNCTION=in_${name})
endforeach()
add_executable(plugin_host programs/host.cpp)
set_target_properties(plugin_host PROPERTIES ENABLE_EXPORTS ON)
set(programs plugin_alpha plugin_omega plugin_host)
foreach(program IN LISTS programs)
  target_compile_options(${program} PRIVATE ${DWELL_WARNINGS} -O2 -g -fomit-frame-pointer)
  target_link_options(${program} PRIVATE LINKER:--build-id)
endforeach()

find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
dwell_test(ingest_test
           SOURCES feed.cpp events_test.cpp open_waits_test.cpp properties_test.cpp stacks_test.cpp
                   symbolize_test.cpp
           USES ingest ${RAPIDCHECK_LIBRARY} NEEDS dwell ${programs})
dwell_test(ingest_live_test LIVE SOURCES live_test.cpp USES test_live NEEDS ${programs})
