if(NOT CLPOOL_BUILD_TOOLS)
  return()
endif()

foreach(check example exports cmake_consumer pkg_config_consumer installed_command)
  add_test(NAME packaging_${check}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} ${PROJECT_BINARY_DIR}
                   ${CMAKE_INSTALL_LIBDIR})
  # A library built with sanitizers needs consumers built with them.
  set_tests_properties(packaging_${check} PROPERTIES ENVIRONMENT
    "CC=${CMAKE_C_COMPILER};CFLAGS=${CMAKE_C_FLAGS};CXXFLAGS=${CMAKE_C_FLAGS}")
endforeach()
