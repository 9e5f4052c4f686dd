/* What the benchmark needs from a family of operations. To add one, define a `family` in a file of
 * its own and list it in job.c. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "workloads.h"

typedef enum index_mode {
    WINDOW_INDICES,
    PLANE_INDICES,
    NO_INDICES
} index_mode;

typedef struct setting {
    clpool_layout layout;
    clpool_dtype dtype;
    index_mode indices;
    const char *variant; /* forced, or NULL */
} setting;

enum {
    MAX_PASSES = 8
};

typedef struct pass {
    const char *name;
    int64_t bytes_read, bytes_written;
    double flops;     /* set if arithmetic bounds it: it is then rated in GFLOP/s */
    const char *peer; /* what run_peer() runs, or NULL */
} pass;

/* A workload's tensors, ready for its passes, which end at the first without a name. */
typedef struct job {
    void *state; /* the family's own */
    pass passes[MAX_PASSES];
    bool uses_indices;
} job;

/* Each pass is verified and then timed, in order. `which` is its position. */
typedef struct family {
    bool (*takes)(const char *op);
    job (*open)(clpool_runtime *runtime, const workload *row, const setting *how);
    /* Runs the pass and dies if it is wrong. Returns false if it does not suit the setting. */
    bool (*verify)(void *state, int which);
    void (*enqueue)(void *state, int which);
    void (*run_peer)(void *state, int which); /* on the host, to its end; may be NULL */
    void (*close)(void *state);
} family;

const family *family_of(const workload *row);

/* For verify(): false if a forced variant does not apply. Dies on any other failure. */
bool suits(clpool_status status, const clpool_launch *launch);

#endif
