/* Which workloads a run times. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "options.h"

/* The built-in rows or the user's, less those that the filters leave out. */
workload_list table_rows(const options *chosen);

/* `name` is for the error. */
workload_list must_parse(const char *name, const void *bytes, size_t size);

/* As a table that --workloads reads. */
void print_rows(const workload_list *list);

#endif
