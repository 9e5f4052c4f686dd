# Has the linker redirect each function that the files define as MACRO(type, name, ...).
function(clpool_wrap_calls target macro)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(file ${ARGN})
    file(READ ${file} text)
    string(REGEX MATCHALL "\n${macro}\\([^,]+, [A-Za-z_]+" wrapped "${text}")
    list(TRANSFORM wrapped REPLACE ".*, " "LINKER:--wrap=")
    target_link_options(${target} PRIVATE ${wrapped})
  endforeach()
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

if(WIN32)
  # A spy cannot come between two DLLs, and the tests name their files in UTF-8.
  enable_language(RC)
  set(tested_library clpool::clpool_static)
  add_link_options(-static -pthread)
  set(manifest ${PROJECT_SOURCE_DIR}/tools/clpool/utf8.rc)
else()
  set(tested_library clpool::clpool)
endif()

# On a CPU without AVX-512, the tests that turn it off would only repeat others.
set(label_without_avx512 slow)
if(EXISTS /proc/cpuinfo)
  file(STRINGS /proc/cpuinfo avx512 REGEX avx512f LIMIT_COUNT 1)
  if(NOT avx512)
    set(label_without_avx512 slowest)
  endif()
endif()

# clpool saves no programs of PoCL 6, so for the tests of saving, PoCL gives another version.
function(clpool_needs_saved_programs)
  set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT POCL_DRIVER_VERSION_OVERRIDE=5.0)
endfunction()

# A Check suite as one CTest test. OpenCL does not survive Check's fork, so suites run in-process.
function(clpool_add_suite name)
  add_executable(test_${name} ${ARGN} ${manifest})
  target_link_libraries(test_${name} PRIVATE ${tested_library} PkgConfig::CHECK m)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CK_FORK=no TIMEOUT 1200)
endfunction()

# The system's own Python is the one that sees the distribution's pytest and other packages.
find_program(CLPOOL_TEST_PYTHON python3 HINTS /usr/bin)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
if(WIN32)
  # The other suites need POSIX, and test nothing that differs by system.
  list(FILTER suites INCLUDE REGEX "/(core|runtime|support|tuning)/CMakeLists.txt$")
endif()
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
