add_subdirectory(${PROJECT_SOURCE_DIR}/tests/reference reference)

# The benchmark carries its texts with it, so that it runs from anywhere.
set(embedded)
foreach(file workloads.tsv probes.cl)
  string(MAKE_C_IDENTIFIER ${file} name)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND embedded "const char bench_${name}[] = {${bytes}0}$<SEMICOLON>\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
file(GENERATE OUTPUT embedded.c CONTENT "${embedded}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(clpool-bench ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
target_link_libraries(clpool-bench PRIVATE clpool::clpool clpool_reference m)
target_sources(clpool-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests/conv/reference.c)

# An optional peer. Point dnnl_DIR or CMAKE_PREFIX_PATH at it.
find_package(dnnl 3 CONFIG QUIET)
target_compile_definitions(clpool-bench PRIVATE BENCH_HAS_ONEDNN=$<BOOL:${dnnl_FOUND}>)
if(dnnl_FOUND)
  target_link_libraries(clpool-bench PRIVATE DNNL::dnnl)
endif()
