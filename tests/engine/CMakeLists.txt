# A family of its own, on the engine's inner functions, which only the static library has.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/lib/*.h axpy_arguments.h)
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/axpy.cl -DOUTPUT=embedded.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernel.cmake
  DEPENDS axpy.cl ${headers}
  VERBATIM)
add_executable(test_engine axpy.c calls.c embedded.c ../support/suite.c)
target_include_directories(test_engine PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels
                                               ${PROJECT_SOURCE_DIR}/tests ${PROJECT_BINARY_DIR}/src/generated)
target_link_libraries(test_engine PRIVATE clpool_cases clpool::clpool_static PkgConfig::CHECK)
set_target_properties(test_engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME engine COMMAND test_engine)
