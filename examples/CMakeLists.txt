add_executable(example_pool pool.c)
target_link_libraries(example_pool PRIVATE clpool::clpool)
set_target_properties(example_pool PROPERTIES OUTPUT_NAME pool
                                              RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
