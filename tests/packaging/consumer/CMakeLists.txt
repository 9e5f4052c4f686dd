# Someone else's project. check.sh copies it out of the tree, with the example as pool.c.
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
find_package(clpool 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(pool_shared pool.c)
target_link_libraries(pool_shared PRIVATE clpool::clpool)
add_executable(pool_static pool.c)
target_link_libraries(pool_static PRIVATE clpool::clpool_static)

add_executable(from_cpp from_cpp.cpp)
target_link_libraries(from_cpp PRIVATE clpool::clpool)
target_compile_definitions(from_cpp PRIVATE PACKAGE_VERSION="${clpool_VERSION}")
set_target_properties(from_cpp PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
