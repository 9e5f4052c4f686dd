foreach(suite refusals sweep)
  clpool_add_suite(layers_${suite} ${suite}.c)
  target_link_libraries(test_layers_${suite} PRIVATE clpool_test_support)
endforeach()
set(tiers cpu gpu all)
set(labels slow gpu slowest)
foreach(tier label IN ZIP_LISTS tiers labels)
  add_test(NAME layers_sweep_${tier} COMMAND test_layers_sweep ${tier})
  set_tests_properties(layers_sweep_${tier} PROPERTIES LABELS ${label} TIMEOUT 3600)
endforeach()

# Reads that hang over a row's end, as CPUs without AVX-512 make them.
add_test(NAME pad_without_avx512 COMMAND test_layers_sweep flipped)
set_tests_properties(pad_without_avx512 PROPERTIES LABELS slow ENVIRONMENT
                     "CLPOOL_TEST_KIND=pad;POCL_EXTRA_BUILD_FLAGS=-DNO_AVX512")
