/* The results on standard output, and progress on a terminal. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "session.h"

void print_heading(const session *run);
void print_result(const result *measured);

/* These write to standard error, if it is a terminal. `done` counts up to `total`. */
void show_progress(const char *task, size_t done, size_t total);
void clear_progress(void);

#endif
