dwell_library(http USES base Threads::Threads)

# Its flags decide the layout of its classes, and only these files include it.
pkg_check_modules(httplib REQUIRED cpp-httplib)
pkg_check_modules(openssl REQUIRED openssl)
set_source_files_properties(client.cpp connection.cpp server.cpp stream.cpp
                            PROPERTIES COMPILE_OPTIONS "${httplib_CFLAGS}")
target_link_libraries(http PUBLIC ${httplib_LINK_LIBRARIES} ${openssl_LINK_LIBRARIES})
