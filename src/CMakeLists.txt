set(kernel_dir ${PROJECT_SOURCE_DIR}/kernels)
set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/platform/[a-z]+/[a-z_]+\\.c$")
file(GLOB platform_sources CONFIGURE_DEPENDS platform/${platform}/*.c)
list(APPEND sources ${platform_sources})
if(CLPOOL_WITH_CLBLAST)
  set(clblast clblast)
else()
  list(FILTER sources EXCLUDE REGEX "/(gemm|clblast)\\.c$")
endif()
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${kernel_dir}/*.cl)
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${kernel_dir}/*.h)

set(declarations "#pragma once\n#include \"runtime/launch.h\"\n")
foreach(kernel ${kernels})
  get_filename_component(name ${kernel} NAME_WE)
  add_custom_command(
    OUTPUT ${generated_dir}/${name}.c
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${kernel} -DOUTPUT=${generated_dir}/${name}.c
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernel.cmake
    DEPENDS ${kernel} ${kernel_headers} ${PROJECT_SOURCE_DIR}/cmake/embed_kernel.cmake
    VERBATIM)
  list(APPEND sources ${generated_dir}/${name}.c)
  string(APPEND declarations "extern const clp_kernel_source clp_kernel_${name}$<SEMICOLON>\n")
endforeach()
file(GENERATE OUTPUT ${generated_dir}/kernel_sources.h CONTENT "${declarations}")

add_library(clpool_objects OBJECT ${sources})
set_target_properties(clpool_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                C_VISIBILITY_PRESET hidden)
target_include_directories(clpool_objects PRIVATE ${PROJECT_SOURCE_DIR}/include . ${generated_dir}
                                                  ${kernel_dir})
target_include_directories(clpool_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(clpool_objects PRIVATE CLP_VERSION="${PROJECT_VERSION}"
                           CLP_WITH_CLBLAST=$<BOOL:${CLPOOL_WITH_CLBLAST}>)
target_link_libraries(clpool_objects PRIVATE OpenCL::OpenCL ${clblast})

add_library(clpool SHARED $<TARGET_OBJECTS:clpool_objects>)
add_library(clpool_static STATIC $<TARGET_OBJECTS:clpool_objects>)
foreach(library clpool clpool_static)
  add_library(clpool::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME clpool
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PUBLIC OpenCL::OpenCL PRIVATE ${clblast} ${system_libraries})
endforeach()
set_target_properties(clpool PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

if(WIN32)
  # The DLL exports the functions that the public headers declare.
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/clpool/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(exports "EXPORTS\n")
  foreach(header ${headers})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nCLPOOL_API [^(]+" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*[ *\n](clpool_[a-z0-9_]+)$" "\\1\n")
    string(APPEND exports ${declarations})
  endforeach()
  file(GENERATE OUTPUT ${generated_dir}/clpool.def CONTENT "${exports}")
  target_sources(clpool PRIVATE ${generated_dir}/clpool.def)
  # MSVC would give the DLL the command's name, and both libraries one name.
  set_target_properties(clpool PROPERTIES PREFIX lib)
  set_target_properties(clpool_static PROPERTIES PREFIX lib)
endif()

# The command's own copy, since the library exports none of it.
add_library(clpool_platform STATIC EXCLUDE_FROM_ALL platform/files.c ${platform_sources})
target_include_directories(clpool_platform PUBLIC .)
target_link_libraries(clpool_platform PUBLIC ${system_libraries})
