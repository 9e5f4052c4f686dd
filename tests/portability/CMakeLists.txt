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
add_executable(test_simulated_cases simulated_cases.c)
add_executable(test_pooling_variants pooling_variants.c ../ops/recipes.c ../ops/recipe_cases.c)
foreach(program planted_fault test_gpu_shapes test_simulated_cases test_pooling_variants)
  target_sources(${program} PRIVATE suit_oclgrind.c)
  target_link_libraries(${program} PRIVATE clpool_test_support)
endforeach()

foreach(variants cpu gpu general)
  foreach(part maxima sums norms)
    add_slow_test(oclgrind_${variants}_${part} ${oclgrind} $<TARGET_FILE:test_pooling_variants>
                  ${variants} ${part})
  endforeach()
endforeach()
foreach(family conv others)
  add_slow_test(oclgrind_${family} ${oclgrind} $<TARGET_FILE:test_simulated_cases> ${family})
endforeach()
add_slow_test(oclgrind_gpu_shapes ${oclgrind} $<TARGET_FILE:test_gpu_shapes>)
set_tests_properties(oclgrind_gpu_shapes oclgrind_cpu_maxima oclgrind_cpu_sums oclgrind_cpu_norms
                     oclgrind_gpu_norms PROPERTIES LABELS slowest)

add_slow_test(oclgrind_passes_a_sound_kernel ${oclgrind} $<TARGET_FILE:planted_fault> sound)
set(faults overrun race uninitialised)
set(reports "Invalid write" "data race" "Uninitialized value")
foreach(fault report IN ZIP_LISTS faults reports)
  add_slow_test(oclgrind_catches_${fault} ${oclgrind} $<TARGET_FILE:planted_fault> ${fault})
  set_tests_properties(oclgrind_catches_${fault} PROPERTIES PASS_REGULAR_EXPRESSION
                                                            "${report}.*Oclgrind found faults")
endforeach()

# GPUs' compilers. The two targets of each maker take different types.
add_executable(write_programs write_programs.c empty_programs.c pretend_gpu.c)
target_link_libraries(write_programs PRIVATE clpool_test_support)
add_executable(private_bytes private_bytes.c)
target_link_libraries(private_bytes PRIVATE clpool::clpool)
set(targets gfx90a gfx1030 dg2 tgllp sm_90 sm_75 llvmpipe radeonsi)
set(types float32 float16 float16 float32 float32 float16 float16 float32)
foreach(target type IN ZIP_LISTS targets types)
  add_slow_test(compiles_for_${target} ${CMAKE_CURRENT_SOURCE_DIR}/compile.sh
                $<TARGET_FILE:write_programs> ${target} ${type})
  set_tests_properties(compiles_for_${target} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(compiles_for_gfx1030 compiles_for_dg2 compiles_for_sm_75 compiles_for_llvmpipe
                     compiles_for_radeonsi PROPERTIES LABELS slowest)

# Mesa. tools/test-on runs more there.
set(mesa ${CMAKE_CURRENT_SOURCE_DIR}/mesa.sh)
add_slow_test(mesa_selftest ${mesa} gpu $<TARGET_FILE:clpool_command> selftest --filter /g)
add_slow_test(mesa_as_a_cpu ${mesa} cpu $<TARGET_FILE:clpool_command> selftest --variant cpu_spans
              --filter max_pool/)
add_slow_test(mesa_max_pool ${mesa} gpu $<TARGET_FILE:test_variants> quick gpu)
set_tests_properties(mesa_max_pool PROPERTIES ENVIRONMENT CLPOOL_TEST_OPERATION=max_pool)
add_slow_test(mesa_axes ${mesa} gpu $<TARGET_FILE:test_variants> slowest gpu)
set_tests_properties(mesa_axes PROPERTIES ENVIRONMENT CLPOOL_TEST_VARIANT=gpu_axes)
add_slow_test(mesa_small_stack ${mesa} gpu sh -c "ulimit -s 128 && \"$0\" selftest"
              $<TARGET_FILE:clpool_command>)
set_tests_properties(mesa_small_stack PROPERTIES PASS_REGULAR_EXPRESSION "raise ulimit -s")

# An unknown driver
add_slow_test(plain_opencl ${CLPOOL_TEST_PYTHON} -m pytest -q -p no:cacheprovider
              ${CMAKE_CURRENT_SOURCE_DIR}/test_plain_opencl.py)
set_tests_properties(plain_opencl PROPERTIES ENVIRONMENT
                                             WRITE_PROGRAMS=$<TARGET_FILE:write_programs>)
add_library(plain_device MODULE plain_device.c)
target_include_directories(plain_device PRIVATE ${PROJECT_SOURCE_DIR}/include)
set(operations max_pool max_pool_backward max_pool_backward_from_values)
set(halves cpu cpu gpu)
foreach(operation half IN ZIP_LISTS operations halves)
  add_slow_test(plain_device_${operation} test_variants quick ${half})
  set_tests_properties(plain_device_${operation} PROPERTIES ENVIRONMENT
    "CLPOOL_TEST_OPERATION=${operation};LD_PRELOAD=$<TARGET_FILE:plain_device>")
endforeach()
set_tests_properties(plain_device_max_pool plain_device_max_pool_backward PROPERTIES LABELS slowest)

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
set_tests_properties(small_device_sweep small_device_split_sweep PROPERTIES LABELS slowest)

# A pretended GPU
add_executable(test_gpu_launches gpu_launches.c pretend_gpu.c ../split/fixture.c)
target_link_libraries(test_gpu_launches PRIVATE clpool_test_support)
add_slow_test(gpu_launches test_gpu_launches)

# A driver that miscompiles
add_executable(test_proof proof.c pretend_gpu.c)
target_link_libraries(test_proof PRIVATE clpool_test_support)
add_slow_test(proof_calls test_proof calls)
add_slow_test(proof_variants test_proof variants resample)
set_tests_properties(proof_calls proof_variants PROPERTIES ENVIRONMENT CLPOOL_DEVICE=Portable)
add_test(NAME proof_all_variants COMMAND test_proof variants)
set_tests_properties(proof_all_variants PROPERTIES LABELS slowest TIMEOUT 7200 COST 1000
                                                   ENVIRONMENT CLPOOL_DEVICE=Portable)

# GPUs for which CLBlast 1.5.3 has parameters that it gets wrong. Each compiles it anew.
add_executable(test_clblast_parameters clblast_parameters.c pretend_gpu.c)
target_link_libraries(test_clblast_parameters PRIVATE conv_support)
function(add_clblast_test name label type side)
  add_test(NAME clblast_as_${name} COMMAND test_clblast_parameters ${type} ${side})
  list(TRANSFORM ARGN PREPEND PRETEND_)
  set_tests_properties(clblast_as_${name} PROPERTIES LABELS ${label} TIMEOUT 1800
                                                     ENVIRONMENT "CLPOOL_DEVICE=Portable;${ARGN}")
endfunction()
add_clblast_test(skylake slow float32 256 "VENDOR=Intel(R) Corporation"
                 "NAME=Intel(R) HD Graphics Skylake ULT GT2")
add_clblast_test(turing slowest float64 1792 "VENDOR=NVIDIA Corporation" CAPABILITY=75
                 "NAME=NVIDIA GeForce RTX 2060")
add_clblast_test(titan_rtx slowest float64 1408 "VENDOR=NVIDIA Corporation" CAPABILITY=75
                 "NAME=TITAN RTX")
