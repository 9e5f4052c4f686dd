add_library(clpool_test_support STATIC arrangement.c case.c contents.c device.c draw.c harness.c
                                       random.c stage.c suite.c $<$<NOT:$<BOOL:${WIN32}>>:fence.c>)
target_link_libraries(clpool_test_support PUBLIC clpool_cases ${tested_library} PkgConfig::CHECK)
target_include_directories(clpool_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
