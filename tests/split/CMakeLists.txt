foreach(suite answers refusals sweep)
  clpool_add_suite(split_${suite} ${suite}.c fixture.c)
  target_link_libraries(test_split_${suite} PRIVATE clpool_test_support)
endforeach()

add_test(NAME split_sweep_slow COMMAND test_split_sweep slow)
add_test(NAME split_sweep_wide_offsets COMMAND test_split_sweep gpu)
set_tests_properties(split_sweep_slow PROPERTIES LABELS slowest TIMEOUT 1200)
set_tests_properties(split_sweep_wide_offsets PROPERTIES LABELS slow TIMEOUT 1200
                                                         ENVIRONMENT CLPOOL_WIDE_OFFSETS=1)
