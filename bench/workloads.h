/* The rows of workloads.tsv. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "bench.h"

typedef struct workload {
    char name[64], op[32];
    char extra[64]; /* for the family to read */
    int64_t batch_cpu, batch_gpu, channels;
    int64_t size[CLPOOL_MAX_WINDOW_RANK];
    clpool_window window;
} workload;

extern const char bench_workloads_tsv[];

/* Returns the rows, for free(). */
workload *parse_workloads(const char *text, size_t *count);

/* The row's input without a buffer, with the batch that suits the device. */
clpool_tensor workload_input(const clpool_runtime *runtime, const workload *row, clpool_dtype dtype,
                             clpool_layout layout);

#endif
