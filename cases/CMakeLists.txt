# For the command, the benchmark and the tests, which each link their own clpool.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(clpool_cases STATIC ${sources})
target_include_directories(clpool_cases PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(clpool_cases PUBLIC OpenCL::OpenCL ${system_libraries})
