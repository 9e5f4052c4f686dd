foreach(suite answers identities large refusals sweep)
  clpool_add_suite(${suite} ${suite}.c)
  target_link_libraries(test_${suite} PRIVATE clpool_test_support)
endforeach()
set_tests_properties(large PROPERTIES LABELS slowest)
add_test(NAME large_slowest COMMAND test_large slowest)
set_tests_properties(large_slowest PROPERTIES LABELS slowest TIMEOUT 1800)

add_executable(test_variants variants.c recipes.c recipe_cases.c)
target_link_libraries(test_variants PRIVATE clpool_test_support)
set_target_properties(test_variants PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME sweep_slow COMMAND test_sweep slow)
set_tests_properties(sweep_slow PROPERTIES LABELS slowest TIMEOUT 1800)
foreach(tier quick slowest)
  foreach(group cpu rare gpu)
    add_test(NAME variants_${tier}_${group} COMMAND test_variants ${tier} ${group})
    set_tests_properties(variants_${tier}_${group} PROPERTIES LABELS ${tier} TIMEOUT 1800)
  endforeach()
endforeach()
set_tests_properties(variants_quick_gpu PROPERTIES LABELS gpu)
set_tests_properties(variants_quick_rare PROPERTIES LABELS rare)
# The longest quick test starts first.
set_tests_properties(variants_quick_cpu PROPERTIES COST 300)

# What CPUs without AVX-512 make of the CPU kernels.
foreach(operation max_pool max_pool_backward)
  add_test(NAME ${operation}_without_avx512 COMMAND test_variants quick cpu)
  set_tests_properties(${operation}_without_avx512 PROPERTIES
    LABELS ${label_without_avx512} TIMEOUT 1800 ENVIRONMENT
    "CLPOOL_TEST_OPERATION=${operation};POCL_EXTRA_BUILD_FLAGS=-DNO_AVX512")
endforeach()
