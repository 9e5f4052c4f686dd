add_library(conv_trials STATIC reference.c trial.c)
target_link_libraries(conv_trials PUBLIC clpool_test_support)

foreach(suite sweep)
  clpool_add_suite(conv_${suite} ${suite}.c)
  target_link_libraries(test_conv_${suite} PRIVATE conv_trials)
endforeach()
add_test(NAME conv_sweep_slow COMMAND test_conv_sweep slow)
set_tests_properties(conv_sweep_slow PROPERTIES LABELS slow TIMEOUT 1800)
