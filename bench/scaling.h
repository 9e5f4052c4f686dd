/* clpool-bench scaling: what ten times the batch costs in time and workspace. */
#ifndef BENCH_SCALING_H
#define BENCH_SCALING_H

#include "session.h"

/* Follows each row with one of ten times the batch, to be raced with it. */
void add_larger_batches(workload_list *list);

void print_scaling_summary(const session *run);

#endif
