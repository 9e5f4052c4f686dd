/* Verifies and times a workload. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "session.h"

/* Adds a result to the session for each pass, type, kind of indices and variant that was chosen.
 * The rows have one op, and race each other. */
void measure(session *run, const workload *rows, int row_count, clpool_layout layout);

#endif
