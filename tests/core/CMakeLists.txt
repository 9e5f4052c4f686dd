foreach(suite geometry tensors tolerances)
  clpool_add_suite(${suite} ${suite}.c)
  target_link_libraries(test_${suite} PRIVATE clpool_test_support)
endforeach()
