add_library(pretend_gpu MODULE pretend_gpu.c)
add_executable(write_programs write_programs.c pretend_gpu.c)
foreach(target pretend_gpu write_programs)
  target_link_libraries(${target} PRIVATE clpool::clpool ${CMAKE_DL_LIBS})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
endforeach()

add_executable(test_gpu_shapes gpu_shapes.c)
target_link_libraries(test_gpu_shapes PRIVATE clpool_test_support)
set_target_properties(write_programs test_gpu_shapes PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                                ${PROJECT_BINARY_DIR}/tests)
