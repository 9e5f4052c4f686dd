add_library(clpool_test_support STATIC arrangement.c case.c contents.c device.c draw.c fence.c
                                       harness.c invoke.c random.c stage.c suite.c)
target_link_libraries(clpool_test_support PUBLIC clpool_reference clpool::clpool PkgConfig::CHECK)
