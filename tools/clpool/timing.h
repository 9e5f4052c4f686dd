/* A few layers' speed beside the device's copy rate, for the self-test's report. */
#ifndef COMMAND_TIMING_H
#define COMMAND_TIMING_H

#include "report.h"

/* Fails if a layer's result is wrong. */
bool say_timings(clpool_runtime *runtime);

#endif
