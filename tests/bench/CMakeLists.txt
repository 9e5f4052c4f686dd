if(NOT TARGET clpool-bench)
  return()
endif()

# torch/ is left to .ci/python, which installs PyTorch.
set(pytest ${CLPOOL_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider)
add_test(NAME bench COMMAND ${pytest} --ignore=torch --ignore=test_pack.py .
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME pack COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_pack.py)
set_tests_properties(bench pack PROPERTIES TIMEOUT 1200 ENVIRONMENT
  "CLPOOL_BENCH=$<TARGET_FILE:clpool-bench>;CLPOOL_IDLE_DRIVER=$<TARGET_FILE:idle_driver>")
set_tests_properties(pack PROPERTIES LABELS slowest)
