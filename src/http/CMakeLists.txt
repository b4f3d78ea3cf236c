dwell_library(http USES base Threads::Threads)

# Its flags decide the layout of its classes, and only this folder includes it.
pkg_check_modules(httplib REQUIRED cpp-httplib)
pkg_check_modules(openssl REQUIRED openssl)
target_compile_options(http PRIVATE ${httplib_CFLAGS})
target_link_libraries(http PUBLIC ${httplib_LINK_LIBRARIES} ${openssl_LINK_LIBRARIES})
