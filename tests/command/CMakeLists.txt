if(NOT TARGET clpool_command)
  return()
endif()

add_library(idle_driver MODULE idle_driver.c)
target_link_libraries(idle_driver PRIVATE OpenCL::OpenCL)
add_library(unfit_driver MODULE unfit_driver.c)
target_link_libraries(unfit_driver PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(unfit_driver PRIVATE _GNU_SOURCE)

add_test(NAME command COMMAND ${CLPOOL_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                              ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command PROPERTIES TIMEOUT 1200 ENVIRONMENT
  "CLPOOL_COMMAND=$<TARGET_FILE:clpool_command>;CLPOOL_IDLE_DRIVER=$<TARGET_FILE:idle_driver>")
set_property(TEST command APPEND PROPERTY ENVIRONMENT
             CLPOOL_UNFIT_DRIVER=$<TARGET_FILE:unfit_driver>)

add_test(NAME selftest COMMAND clpool_command selftest --all)
set_tests_properties(selftest PROPERTIES TIMEOUT 1200 LABELS slowest)
