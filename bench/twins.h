/* The commands that race each row with changed copies of itself. `scaling` shows what ten times the
 * batch costs, and `epilogue` what an activation or a residual does. */
#ifndef BENCH_TWINS_H
#define BENCH_TWINS_H

#include "session.h"

/* Follows each row with its twins. */
void add_twins(workload_list *list, command chosen);

void print_twins_summary(const session *run);

#endif
