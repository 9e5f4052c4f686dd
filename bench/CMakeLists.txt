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
