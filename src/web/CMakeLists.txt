dwell_library(web USES analysis base model render store PkgConfig::libseccomp Threads::Threads)

# Its flags decide the layout of its classes, and only one file includes it.
pkg_check_modules(httplib REQUIRED cpp-httplib)
set_source_files_properties(http_server.cpp PROPERTIES COMPILE_OPTIONS "${httplib_CFLAGS}")
target_link_libraries(web PUBLIC ${httplib_LINK_LIBRARIES})

dwell_embed(web app_html ${DWELL_UI_SOURCE}/src/app.html)
dwell_embed_bundle(web app)
dwell_embed_bundle(web report)
