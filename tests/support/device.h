/* The runtime that all tests of a process share. CLPOOL_DEVICE picks its device. */
#ifndef SUPPORT_DEVICE_H
#define SUPPORT_DEVICE_H

#include "support/suite.h"

#include <clpool/runtime.h>

clpool_runtime *test_runtime(void);

/* On such a device, tests that need the type expect a refusal or are skipped. */
bool lacks_float64(void);

/* The variant of the launch that the runtime reported last. */
const char *last_test_variant(void);

/* How many launches it has reported. */
long test_launches(void);

/* An empty group of tests. After the last one it destroys the runtime, and prints how many programs
 * were compiled, which is what a cold run's time depends on. */
TCase *device_tests(void);

#endif
