foreach(example pool check_layer train_segnet)
  add_executable(example_${example} ${example}.c)
  target_link_libraries(example_${example} PRIVATE clpool::clpool)
  set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
target_link_libraries(example_train_segnet PRIVATE PkgConfig::PNG m)
