add_executable(pool_once pool_once.c job.c)
target_link_libraries(pool_once PRIVATE clpool::clpool m)
set_target_properties(pool_once PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(runtime_fixture OBJECT fixture.c job.c network.c spy.c system_${platform}.c)
target_link_libraries(runtime_fixture PUBLIC clpool_test_support Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(runtime_fixture PRIVATE _GNU_SOURCE POOL_ONCE="$<TARGET_FILE:pool_once>")
add_dependencies(runtime_fixture pool_once)

set(topics allocator buffers cache devices events memory profile programs threads)
if(NOT WIN32)
  list(APPEND topics driver_cache)
endif()
foreach(topic ${topics})
  clpool_add_suite(runtime_${topic} ${topic}.c)
  target_link_libraries(test_runtime_${topic} PRIVATE runtime_fixture)
  # A runtime that waits when it should not shows up as a hang.
  set_tests_properties(runtime_${topic} PROPERTIES TIMEOUT 300)
endforeach()
clpool_needs_saved_programs(runtime_cache runtime_programs runtime_threads)
# As on a larger machine, where PoCL 3.1 must not meet the fault that docs/limits.md describes.
set_property(TEST runtime_threads APPEND PROPERTY ENVIRONMENT POCL_MAX_PTHREAD_COUNT=8)

add_executable(first_calls first_calls.c job.c network.c)
target_link_libraries(first_calls PRIVATE clpool::clpool Threads::Threads m)
set_target_properties(first_calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
if(WIN32)
  add_test(NAME runtime_first_calls COMMAND first_calls 4 8192)
  add_test(NAME runtime_small_stack COMMAND first_calls 1 32)
  return()
endif()
add_test(NAME runtime_first_calls COMMAND sh -ec "for n in 2 2 3 4 8 16; do \"$0\" $n 8192; done"
                                          $<TARGET_FILE:first_calls>)
add_test(NAME runtime_small_stack COMMAND sh -ec "ulimit -s 128; \"$0\" 1 32"
                                          $<TARGET_FILE:first_calls>)
