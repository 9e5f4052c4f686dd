add_library(conv_support STATIC tensors.c trial.c)
target_link_libraries(conv_support PUBLIC clpool_test_support)

foreach(suite answers refusals sweep workspace)
  clpool_add_suite(conv_${suite} ${suite}.c)
  target_link_libraries(test_conv_${suite} PRIVATE conv_support)
endforeach()
target_link_libraries(test_conv_workspace PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(test_conv_workspace PRIVATE _GNU_SOURCE)
# A call that waits when it should not shows up as a hang.
set_tests_properties(conv_workspace PROPERTIES TIMEOUT 300)
# With a third thread, PoCL 3.1 can abort over several queues: see docs/limits.md.
set_property(TEST conv_workspace APPEND PROPERTY ENVIRONMENT POCL_MAX_PTHREAD_COUNT=2)

add_test(NAME conv_sweep_gpu COMMAND test_conv_sweep gpu)
set_tests_properties(conv_sweep_gpu PROPERTIES LABELS gpu TIMEOUT 1200)
add_test(NAME conv_sweep_slow COMMAND test_conv_sweep slow)
add_test(NAME conv_large COMMAND test_conv_workspace slow)
set_tests_properties(conv_sweep_slow conv_large PROPERTIES LABELS slowest TIMEOUT 1800)

# The register blocks of CPUs without AVX-512.
add_test(NAME conv_without_avx512 COMMAND test_conv_sweep)
set_tests_properties(conv_without_avx512 PROPERTIES
  LABELS ${label_without_avx512} TIMEOUT 1800 ENVIRONMENT
  "CLPOOL_TEST_VARIANT=cpu;POCL_EXTRA_BUILD_FLAGS=-DNO_AVX512")
