# The benchmark carries its kernels with it, so that it runs from anywhere.
file(READ probes.cl hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS probes.cl)
file(GENERATE OUTPUT embedded.c CONTENT "const char bench_probes_cl[] = {${bytes}0}$<SEMICOLON>\n")

# Tests use the reader of workloads too.
find_library(CSV_LIBRARY csv)
if(NOT CSV_LIBRARY)
  message(FATAL_ERROR "The benchmark needs libcsv (Debian: libcsv-dev)")
endif()
add_library(clpool_workloads STATIC cells.c workloads.c)
target_include_directories(clpool_workloads PUBLIC ${PROJECT_SOURCE_DIR}/include
                                            INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(clpool_workloads PUBLIC OpenCL::OpenCL ${CSV_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources cells.c workloads.c)
add_executable(clpool-bench ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
target_link_libraries(clpool-bench PRIVATE clpool_cases clpool::clpool clpool_workloads m)

# It looks for its scripts in bench/ beside itself.
file(GLOB scripts CONFIGURE_DEPENDS *.py)
foreach(script ${scripts})
  configure_file(${script} . COPYONLY)
endforeach()

# An optional peer. Point dnnl_DIR or CMAKE_PREFIX_PATH at it.
find_package(dnnl 3 CONFIG QUIET)
if(dnnl_FOUND)
  target_sources(clpool-bench PRIVATE onednn/concat.c onednn/conv.c onednn/layers.c onednn/pooling.c
                                      onednn/primitive.c)
  target_compile_definitions(clpool-bench PRIVATE BENCH_HAS_ONEDNN=1)
  target_link_libraries(clpool-bench PRIVATE DNNL::dnnl)
else()
  target_sources(clpool-bench PRIVATE onednn/absent.c)
endif()
