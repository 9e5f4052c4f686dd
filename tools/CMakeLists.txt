# The clpool command.
pkg_check_modules(PICTURES REQUIRED IMPORTED_TARGET libpng libjpeg libexif)

file(GLOB sources CONFIGURE_DEPENDS clpool/*.c)
add_executable(clpool_command ${sources})
target_link_libraries(clpool_command PRIVATE clpool_cases clpool::clpool PkgConfig::PICTURES m)
set_target_properties(clpool_command PROPERTIES OUTPUT_NAME clpool)
install(TARGETS clpool_command RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
