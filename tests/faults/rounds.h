/* Runs a scenario once for each call that can fail in it. In every round, either the scenario
 * reports the fault or its result is right; then it runs without faults on the same runtime; and
 * at the end the library holds what it held before. */
#ifndef TESTS_FAULTS_ROUNDS_H
#define TESTS_FAULTS_ROUNDS_H

#include "schedule.h"
#include "support/suite.h"

#include <clpool/clpool.h>

enum {
    RESULT_BYTES = 16 << 10
};

typedef struct scenario {
    const char *name;
    clpool_status (*run)(void);
    clpool_options options;
    void (*set_up)(void);     /* before each run, without faults */
    void (*tear_down)(void);  /* after it; may assert */
    bool writes;              /* to `results`, and gives launch.event */
    int repeats;              /* see start_schedule(); 0: all */
    const char *does_without; /* a call that it survives here, though others need it */
    /* For slow ones: rounds share a runtime until one succeeds, and only the last has no faults. */
    bool keeps_runtime;
} scenario;

/* For the scenarios. Each runtime adopts the queue of `host`, which also owns their inputs. */
extern clpool_runtime *host, *runtime;
extern clpool_launch launch; /* has a wait list and an event */
extern cl_mem results;
extern clpool_status latest_status;

void open_rounds(void);
void close_rounds(void);

void fail_each_call(const scenario *tried, fault_kind kind);

#endif
