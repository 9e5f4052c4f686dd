# The wheel: the shared library and the command, beside the Python files.
cmake_minimum_required(VERSION 3.16)
project(clpool_wheel LANGUAGES C)

set(CLPOOL_BUILD_TOOLS ON CACHE BOOL "" FORCE)
set(CLPOOL_BUILD_BENCH OFF CACHE BOOL "")
set(CLPOOL_WITH_PICTURES OFF CACHE BOOL "")
# EXCLUDE_FROM_ALL also leaves out the library's own install rules.
add_subdirectory(.. library EXCLUDE_FROM_ALL)

# A wheel holds no links, so the library has one name.
set_property(TARGET clpool PROPERTY VERSION)
set_property(TARGET clpool PROPERTY SOVERSION)
get_directory_property(own_folder DIRECTORY .. DEFINITION own_folder)
set_target_properties(clpool_command PROPERTIES INSTALL_RPATH "${own_folder}"
                                                BUILD_WITH_INSTALL_RPATH ON)
install(PROGRAMS $<TARGET_FILE:clpool> $<TARGET_FILE:clpool_command> DESTINATION clpool)
