pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# A Check suite as one CTest test. OpenCL does not survive Check's fork, so suites run in-process.
function(clpool_add_suite name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE clpool::clpool PkgConfig::CHECK m)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CK_FORK=no TIMEOUT 1200)
endfunction()

# The system's own Python is the one that sees the distribution's pytest and other packages.
find_program(CLPOOL_TEST_PYTHON python3 HINTS /usr/bin)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
