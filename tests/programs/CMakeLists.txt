dwell_test(programs_test LIVE USES test_live)

# scripts/demo compiles the examples itself. This holds them to the project's warnings and lint.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
add_library(examples OBJECT ${examples})
target_compile_options(examples PRIVATE ${DWELL_WARNINGS})
