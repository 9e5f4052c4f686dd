clpool_add_suite(frameworks host.c presets.c refusals.c equivalent.c equivalent_search.c)
target_link_libraries(test_frameworks PRIVATE clpool_test_support)

clpool_add_suite(framework_answers answers.c)
target_link_libraries(test_framework_answers PRIVATE clpool_test_support)
