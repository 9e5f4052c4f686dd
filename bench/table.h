/* The results on standard output, and progress on a terminal. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "session.h"

/* The device, the tuning and the peers. */
void print_setup(const session *run);

void print_heading(void);
void print_result(const result *measured, bool with_window);

/* These write to standard error, if it is a terminal. `done` counts up to `total`. */
void show_progress(const char *task, size_t done, size_t total);
void clear_progress(void);

#endif
