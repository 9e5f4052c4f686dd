/* Which workloads a run times. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "options.h"

/* The built-in rows, the user's or a sweep's, less those that the filter leaves out. */
workload_list choose_rows(const options *chosen);

/* As a table that --workloads reads. */
void print_rows(const workload_list *list);

#endif
