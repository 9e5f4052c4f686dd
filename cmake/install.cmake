# Install rules. Installed files find each other by relative paths, so a prefix can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clpool)
install(TARGETS clpool clpool_static EXPORT clpool)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/clpool TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(EXPORT clpool NAMESPACE clpool:: FILE clpool-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(clpool-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(${CMAKE_CURRENT_LIST_DIR}/clpool-config.cmake.in clpool-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clpool-config.cmake
              ${PROJECT_BINARY_DIR}/clpool-config-version.cmake DESTINATION ${package_dir})

set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_headers ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(CLPOOL_WITH_CLBLAST)
  set(pkgconfig_clblast -lclblast)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/clpool.pc.in clpool.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clpool.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# For the programs, which are defined after this file is read.
file(RELATIVE_PATH programs_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH ${own_folder}/${programs_to_libraries})
