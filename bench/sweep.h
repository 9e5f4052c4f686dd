/* clpool-bench sweep: series of pooling rows that differ in their window. */
#ifndef BENCH_SWEEP_H
#define BENCH_SWEEP_H

#include "session.h"

/* The rows of a series share a name. Window 3 and the largest come last, to be raced together. */
workload_list sweep_rows(const options *chosen);

/* For each series, the time at its largest window over that at window 3. */
void print_sweep_summary(const session *run);

#endif
