# The wheel: the shared library alone, beside the Python files.
cmake_minimum_required(VERSION 3.16)
project(clpool_wheel LANGUAGES C)

set(CLPOOL_BUILD_TOOLS OFF CACHE BOOL "")
# EXCLUDE_FROM_ALL also leaves out the library's own install rules.
add_subdirectory(.. library EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:clpool> DESTINATION clpool RENAME libclpool.so)
