/* The tests' copy of the library is linked with --wrap for each function that wrap_*.c defines. So
 * its calls pass through the schedule and the ledger, while the driver's and the tests' do not. */
#ifndef TESTS_FAULTS_WRAPPERS_H
#define TESTS_FAULTS_WRAPPERS_H

#include <clpool/base.h>
#include <stdatomic.h>

#define WRAP(result, function, ...)                                                                \
    __typeof__(function) __real_##function, __wrap_##function;                                     \
    result __wrap_##function(__VA_ARGS__)

/* For an event that the library handed over. */
void release_event(cl_event event);

extern atomic_int callbacks_due, barriers_enqueued;

/* Kills the process halfway through the next cache entry that it writes. */
extern bool dies_while_writing;

#endif
