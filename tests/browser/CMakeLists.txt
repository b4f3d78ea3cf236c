add_executable(write_recording write_recording.cpp)
dwell_defaults(write_recording)
dwell_test_defaults(write_recording)
target_link_libraries(write_recording PRIVATE test_traces)

if(DWELL_OFFLINE)
  message(WARNING "The browser's tests are skipped: they need packages from npm.")
  return()
endif()

# Each ui/tests/NAME.test.ts is the test browser.NAME. Node 18 reads no TypeScript, so they are
# bundled, to where Node finds the installed Playwright.
file(GLOB sources CONFIGURE_DEPENDS ${DWELL_UI_SOURCE}/tests/*.ts)
file(GLOB_RECURSE application CONFIGURE_DEPENDS ${DWELL_UI_SOURCE}/src/*.ts)
file(GLOB entries ${DWELL_UI_SOURCE}/tests/*.test.ts)
find_program(NODE node REQUIRED)
set(programs DWELL=$<TARGET_FILE:dwell> DWELL_WRITE_RECORDING=$<TARGET_FILE:write_recording>
             DWELL_SIMULATE_FLEET=$<TARGET_FILE:simulate_fleet> DWELL_WORKLOAD=$<TARGET_FILE:workload>)
foreach(entry IN LISTS entries)
  cmake_path(GET entry STEM name)
  set(bundle ${DWELL_UI_BUILD}/tests/${name}.test.mjs)
  list(APPEND bundles ${bundle})
  add_test(NAME browser.${name} COMMAND ${NODE} --enable-source-maps ${bundle})
  set_tests_properties(browser.${name} PROPERTIES TIMEOUT 400 PROCESSORS 2 ENVIRONMENT
    "${programs}")
endforeach()
set_tests_properties(browser.fleet_live PROPERTIES LABELS live)
# What bench/benchmarks/ui_speed.py runs.
list(APPEND entries ${DWELL_UI_SOURCE}/tests/speed.ts)
list(APPEND bundles ${DWELL_UI_BUILD}/tests/speed.mjs)
add_custom_command(OUTPUT ${bundles}
                   DEPENDS ui_packages ${DWELL_UI_INSTALLED} ${sources} ${application}
                   COMMAND ${DWELL_ESBUILD} --platform=node --format=esm --target=node18
                           --external:playwright-core --sourcemap=inline --out-extension:.js=.mjs
                           --outdir=${DWELL_UI_BUILD}/tests ${entries}
                   COMMENT "Bundling the browser tests")
add_custom_target(browser_tests ALL DEPENDS ${bundles})
add_dependencies(browser_tests dwell simulate_fleet workload write_recording)
