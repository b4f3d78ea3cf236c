# Bundles the TypeScript of ui/. Its packages are installed in the build folder, and only the tests
# need more of them than the bundle does. DWELL_UI_LICENCES names a file with those packages' licences.
set(DWELL_UI_SOURCE ${PROJECT_SOURCE_DIR}/ui)
set(DWELL_UI_BUILD ${PROJECT_BINARY_DIR}/ui)

# Debian 12 has neither Preact 10 nor CodeMirror 6, so an offline build needs the finished bundles.
if(DWELL_OFFLINE)
  set(DWELL_UI_BUNDLES ${DWELL_UI_SOURCE}/bundles CACHE PATH "The prebuilt browser view")
  set(DWELL_UI_LICENCES ${DWELL_UI_BUNDLES}/licences.txt)
  if(NOT EXISTS ${DWELL_UI_LICENCES})
    message(FATAL_ERROR "${DWELL_UI_BUNDLES} has no prebuilt browser view. Build from the archive "
                        "of `scripts/package --source`, or name the build/ui of another build with "
                        "-DDWELL_UI_BUNDLES=FOLDER.")
  endif()
  function(dwell_embed_bundle target name)
    dwell_embed(${target} ${name}_js ${DWELL_UI_BUNDLES}/${name}.js)
    dwell_embed(${target} ${name}_css ${DWELL_UI_BUNDLES}/${name}.css)
  endfunction()
  return()
endif()

find_program(NPM npm REQUIRED)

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
set(DWELL_UI_LICENCES ${DWELL_UI_BUILD}/licences.txt)
set(script ${CMAKE_CURRENT_LIST_DIR}/scripts/npm_licences.cmake)
add_custom_command(OUTPUT ${DWELL_UI_LICENCES} DEPENDS ${DWELL_UI_INSTALLED} ${script}
                   COMMAND ${CMAKE_COMMAND} -D OUTPUT=${DWELL_UI_LICENCES} -P ${script}
                   WORKING_DIRECTORY ${DWELL_UI_BUILD} COMMENT "Gathering the licences of ui/")
add_custom_target(ui_packages DEPENDS ${DWELL_UI_INSTALLED} ${DWELL_UI_LICENCES})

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
