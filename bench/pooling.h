/* A pooling workload's tensors, on the device and mirrored on the host, and its two passes. */
#ifndef BENCH_POOLING_H
#define BENCH_POOLING_H

#include "reference/reference.h"
#include "workloads.h"

typedef enum pass {
    FORWARD,
    BACKWARD,
    PASS_COUNT
} pass;

typedef enum index_mode {
    WINDOW_INDICES,
    PLANE_INDICES,
    NO_INDICES
} index_mode;

typedef struct setting {
    clpool_layout layout;
    clpool_dtype dtype;
    index_mode indices;
    const char *variant;
} setting;

typedef struct pooling {
    clpool_runtime *runtime;
    clpool_window window;
    clpool_launch launch;
    ref_operation operations[PASS_COUNT];
    ref_tensor full, pooled, indices;
} pooling;

bool uses_indices(const workload *row);

pooling open_pooling(clpool_runtime *runtime, const workload *row, const setting *how);
void close_pooling(pooling *job);

/* Fills the pass's inputs, runs it, and compares a spread of its planes with the reference.
 * Returns false if the pass has no such index mode, or the forced variant does not apply. */
bool verify_pass(pooling *job, pass which, const char *name);

void enqueue_pass(const pooling *job, pass which);

int64_t bytes_read(const pooling *job, pass which);
int64_t bytes_written(const pooling *job, pass which);

#endif
