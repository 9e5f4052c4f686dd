add_library(clpool_test_layers STATIC host.c curve_layers.c split_layer.c sum_layers.c)
target_link_libraries(clpool_test_layers PUBLIC clpool_test_support)

foreach(suite interface right_layers wrong_layers)
  clpool_add_suite(check_${suite} ${suite}.c)
  target_link_libraries(test_check_${suite} PRIVATE clpool_test_layers)
endforeach()

add_test(NAME check_right_layers_slow COMMAND test_check_right_layers slow)
set_tests_properties(check_right_layers_slow PROPERTIES LABELS slowest TIMEOUT 1800)
if(CLPOOL_BUILD_TOOLS)
  add_test(NAME check_example COMMAND example_check_layer)
endif()
