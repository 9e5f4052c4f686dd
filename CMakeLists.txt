cmake_minimum_required(VERSION 3.16)

file(STRINGS include/clpool/base.h version_lines REGEX "^#define CLPOOL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(clpool VERSION ${version} LANGUAGES C
        DESCRIPTION "Pooling, unpooling and their gradients on any OpenCL device")

option(CLPOOL_BUILD_TOOLS "Build the command, the benchmark and the examples" ON)
option(CLPOOL_BUILD_TESTS "Build the Check suites" OFF)
option(CLPOOL_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_definitions(_XOPEN_SOURCE=700)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${CLPOOL_WERROR}>:-Werror>)

include(GNUInstallDirs)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(CLBlast REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_subdirectory(src)
include(cmake/install.cmake)
if(CLPOOL_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(CLPOOL_BUILD_TESTS)
  enable_testing()
  # CTest reads this before any test, so that none picks up the user's own tuning.
  file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake "set(ENV{CLPOOL_TUNING_FILE} off)\n")
  add_subdirectory(tests)
endif()
