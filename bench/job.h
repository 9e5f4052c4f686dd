/* What the benchmark needs from a family of operations. To add one, define a `family` in a file of
 * its own and list it in job.c. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "bench.h"
#include "onednn.h"
#include "workloads.h"

typedef enum index_mode {
    WINDOW_INDICES,
    PLANE_INDICES,
    NO_INDICES,
    INDEX_MODES
} index_mode;

typedef struct setting {
    clpool_layout layout;
    clpool_dtype dtype;
    unsigned index_modes; /* a bit for each that will be attempted */
} setting;

enum {
    MAX_PASSES = 3
};

typedef struct pass {
    const char *name;
    int64_t bytes_read, bytes_written;
    double flops; /* set if arithmetic bounds it: it is then rated in GFLOP/s */
    bool needs_indices, is_depthwise;
} pass;

/* A workload's tensors, ready for its passes, which end at the first without a name. */
typedef struct job {
    void *state; /* the family's own */
    pass passes[MAX_PASSES];
    bool uses_indices;
} job;

/* One way to run a pass. */
typedef struct attempt {
    int pass; /* its position */
    index_mode indices;
    const char *variant; /* forced, or NULL */
} attempt;

/* A pass is prepared. Each attempt at it is then cleared, launched and checked, and all are timed.
 */
typedef struct family {
    bool (*takes)(const char *op);
    job (*open)(clpool_runtime *runtime, const workload *row, const setting *how);
    /* Fills the inputs. Returns oneDNN's equivalent on the same ones, if asked for, or NULL. */
    onednn *(*prepare)(void *state, int which, bool with_peer);
    void (*clear)(void *state, const attempt *call); /* poisons the outputs */
    /* `runtime` shares its queue with the job's. */
    clpool_status (*launch)(void *state, const attempt *call, clpool_runtime *runtime);
    /* Dies if an output is wrong. `peer` is what prepare() returned. */
    void (*check)(void *state, const attempt *call, const onednn *peer);
    void (*close)(void *state);
} family;

const family *family_of(const workload *row);

/* The row's input without a buffer, with the batch that suits the device. */
clpool_tensor workload_input(const clpool_runtime *runtime, const workload *row, clpool_dtype dtype,
                             clpool_layout layout);

void add_row(workload_list *list, workload row);

/* As must(), but names the row. */
void must_suit(const workload *row, clpool_status status);

#endif
