/* Verifies and times a workload. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "session.h"

/* Adds a result to the session for each pass, type, kind of indices and variant that was chosen. */
void measure(session *run, const workload *row, clpool_layout layout);

#endif
