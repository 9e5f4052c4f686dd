# The benchmark adds this folder too. It takes the library's types, and none of its code.
if(NOT TARGET clpool_reference)
  add_library(clpool_reference STATIC elements.c geometry.c indices.c lp.c maxima.c reference.c
                                      result.c sums.c)
  target_include_directories(clpool_reference PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                     ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(clpool_reference PUBLIC OpenCL::OpenCL m)
endif()
