add_compile_definitions(_GNU_SOURCE)
link_libraries(${CMAKE_DL_LIBS})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

function(add_slow_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS slow TIMEOUT 1800)
endfunction()

# Oclgrind
set(oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh)
add_executable(planted_fault planted_fault.c)
add_executable(test_gpu_shapes gpu_shapes.c)
add_executable(test_layer_variants layer_variants.c ../split/fixture.c)
add_executable(test_pooling_variants pooling_variants.c ../ops/recipes.c ../ops/recipe_cases.c)
foreach(program planted_fault test_gpu_shapes test_layer_variants test_pooling_variants)
  target_sources(${program} PRIVATE suit_oclgrind.c)
  target_link_libraries(${program} PRIVATE conv_support)
endforeach()

foreach(variants cpu gpu general)
  foreach(part maxima sums norms)
    add_slow_test(oclgrind_${variants}_${part} ${oclgrind} $<TARGET_FILE:test_pooling_variants>
                  ${variants} ${part})
  endforeach()
endforeach()
foreach(family split conv)
  add_slow_test(oclgrind_${family} ${oclgrind} $<TARGET_FILE:test_layer_variants> ${family})
endforeach()
add_slow_test(oclgrind_gpu_shapes ${oclgrind} $<TARGET_FILE:test_gpu_shapes>)

add_slow_test(oclgrind_passes_a_sound_kernel ${oclgrind} $<TARGET_FILE:planted_fault> sound)
set(faults overrun race uninitialised)
set(reports "Invalid write" "data race" "Uninitialized value")
foreach(fault report IN ZIP_LISTS faults reports)
  add_slow_test(oclgrind_catches_${fault} ${oclgrind} $<TARGET_FILE:planted_fault> ${fault})
  set_tests_properties(oclgrind_catches_${fault} PROPERTIES PASS_REGULAR_EXPRESSION
                                                            "${report}.*Oclgrind found faults")
endforeach()

# AMD's and Intel's compilers. The two targets of each maker take different types.
add_executable(write_programs write_programs.c layers.c pretend_gpu.c)
target_link_libraries(write_programs PRIVATE clpool_test_support)
set(targets gfx90a gfx1030 dg2 tgllp)
set(types float32 float16 float16 float32)
foreach(target type IN ZIP_LISTS targets types)
  add_slow_test(compiles_for_${target} ${CMAKE_CURRENT_SOURCE_DIR}/compile.sh
                $<TARGET_FILE:write_programs> ${target} ${type})
endforeach()

# Small limits
add_library(small_device MODULE small_device.c)
target_include_directories(small_device PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_executable(test_small_limits small_limits.c ../split/fixture.c)
target_link_libraries(test_small_limits PRIVATE clpool_test_support)
foreach(suite small_limits answers sweep split_sweep conv_workspace)
  add_slow_test(small_device_${suite} test_${suite})
  set_tests_properties(small_device_${suite} PROPERTIES ENVIRONMENT
                                                        LD_PRELOAD=$<TARGET_FILE:small_device>)
endforeach()

# A pretended GPU
add_executable(test_gpu_launches gpu_launches.c pretend_gpu.c ../split/fixture.c)
target_link_libraries(test_gpu_launches PRIVATE clpool_test_support)
add_slow_test(gpu_launches test_gpu_launches)
