# Bundles the TypeScript of ui/. Its packages are installed in the build folder, and only the tests
# need more of them than the bundle does.
find_program(NPM npm REQUIRED)
set(DWELL_UI_SOURCE ${PROJECT_SOURCE_DIR}/ui)
set(DWELL_UI_BUILD ${PROJECT_BINARY_DIR}/ui)

set(manifests package.json package-lock.json .npmrc)
list(TRANSFORM manifests PREPEND ${DWELL_UI_SOURCE}/)
set(DWELL_UI_INSTALLED ${DWELL_UI_BUILD}/installed)
file(MAKE_DIRECTORY ${DWELL_UI_BUILD})
add_custom_command(OUTPUT ${DWELL_UI_INSTALLED} DEPENDS ${manifests}
                   COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
                   COMMAND ${NPM} ci --prefer-offline --loglevel=error
                           $<IF:$<BOOL:${DWELL_TESTS}>,--include=dev,--omit=dev>
                   COMMAND ${CMAKE_COMMAND} -E touch ${DWELL_UI_INSTALLED}
                   WORKING_DIRECTORY ${DWELL_UI_BUILD} COMMENT "Installing the packages of ui/")
add_custom_target(ui_packages DEPENDS ${DWELL_UI_INSTALLED})

set(DWELL_ESBUILD ${CMAKE_COMMAND} -E env NODE_PATH=${DWELL_UI_BUILD}/node_modules
                  ${DWELL_UI_BUILD}/node_modules/.bin/esbuild --bundle --log-level=warning)

# dwell_embed_bundle(TARGET NAME)
# Bundles ui/src/NAME.tsx, and embeds the result as the symbols NAME_js and NAME_css.
function(dwell_embed_bundle target name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${DWELL_UI_SOURCE}/src/*)
  set(bundle ${DWELL_UI_BUILD}/${name})
  add_custom_command(OUTPUT ${bundle}.js ${bundle}.css
                     DEPENDS ui_packages ${DWELL_UI_INSTALLED} ${sources}
                             ${DWELL_UI_SOURCE}/tsconfig.json
                     COMMAND ${DWELL_ESBUILD} --minify --target=es2022 --outfile=${bundle}.js
                             ${DWELL_UI_SOURCE}/src/${name}.tsx
                     COMMENT "Bundling ui/src/${name}.tsx")
  dwell_embed(${target} ${name}_js ${bundle}.js)
  dwell_embed(${target} ${name}_css ${bundle}.css)
endfunction()
