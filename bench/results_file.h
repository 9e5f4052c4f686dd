/* The results as CSV. */
#ifndef BENCH_RESULTS_FILE_H
#define BENCH_RESULTS_FILE_H

#include "session.h"

FILE *open_results_file(const char *path);

/* Flushes too, so that a run that is interrupted keeps its rows. */
void write_result(FILE *file, const result *measured);

void close_results_file(FILE *file, const char *path);

#endif
