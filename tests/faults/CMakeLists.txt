# The library again, with its calls out passing through wrap_*.c.
set(wrappers wrap_driver.c wrap_system.c)
add_library(clpool_faulty SHARED $<TARGET_OBJECTS:clpool_objects> ${wrappers} ledger.c schedule.c)
target_include_directories(clpool_faulty PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(clpool_faulty PUBLIC OpenCL::OpenCL Threads::Threads m PRIVATE clblast)
clpool_wrap_calls(clpool_faulty WRAP ${wrappers})

add_test(NAME faults_all_wrapped COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/all_wrapped.sh
                                         $<TARGET_FILE:clpool> $<TARGET_FILE:clpool_faulty>)

# The shared support library would bring the ordinary clpool with it.
add_library(faults_support STATIC rounds.c ../runtime/job.c ../runtime/network.c ../support/suite.c)
target_link_libraries(faults_support PUBLIC clpool_cases clpool_faulty PkgConfig::CHECK)
foreach(suite calls endurance killed_writer operations)
  add_executable(test_faults_${suite} ${suite}.c)
  target_link_libraries(test_faults_${suite} PRIVATE faults_support)
  add_test(NAME faults_${suite} COMMAND test_faults_${suite})
endforeach()
clpool_needs_saved_programs(faults_calls faults_killed_writer)
add_test(NAME faults_calls_slow COMMAND test_faults_calls slow)
add_test(NAME faults_proof COMMAND test_faults_operations proved softmax)
set_tests_properties(faults_endurance faults_operations faults_proof PROPERTIES LABELS slow)
add_test(NAME faults_all_proofs COMMAND test_faults_operations proved)
set_tests_properties(faults_calls_slow faults_all_proofs PROPERTIES LABELS slowest TIMEOUT 3600)

clpool_add_suite(limits limits.c)
target_link_libraries(test_limits PRIVATE runtime_fixture)

add_executable(test_huge huge.c)
target_link_libraries(test_huge PRIVATE clpool_test_support)
set_target_properties(test_faults_calls test_faults_endurance test_faults_killed_writer
                      test_faults_operations test_huge
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The GPU kernels as tensors of more than 2^31 elements get them. Split has such a test of its own.
foreach(operation max_pool max_pool_backward avg_pool_backward max_unpool max_unpool_backward)
  add_test(NAME wide_offsets_${operation} COMMAND test_variants quick gpu)
  set_tests_properties(wide_offsets_${operation} PROPERTIES LABELS slow ENVIRONMENT
    "CLPOOL_WIDE_OFFSETS=1;CLPOOL_TEST_OPERATION=${operation}" FAIL_REGULAR_EXPRESSION " of 0 prog")
endforeach()
set_tests_properties(wide_offsets_avg_pool_backward wide_offsets_max_unpool_backward
                     PROPERTIES LABELS slowest)
add_test(NAME wide_offsets_conv COMMAND test_conv_sweep gpu)
set_tests_properties(wide_offsets_conv PROPERTIES LABELS slowest ENVIRONMENT
  "CLPOOL_WIDE_OFFSETS=1;CLPOOL_TEST_VARIANT=gpu")
