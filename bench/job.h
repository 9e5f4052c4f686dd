/* A workload as one of the cases' layers, and its passes on the device. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "bench.h"
#include "linked_peer.h"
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
    const layer_step *step;
    call_cost cost;       /* one with flops is rated in GFLOP/s */
    unsigned index_modes; /* those of the setting's that it can run with */
} pass;

/* It cannot be moved. The passes end at the first without a name. */
typedef struct job {
    clpool_runtime *runtime;
    const workload *row;
    case_layer layers[INDEX_MODES];
    pass passes[MAX_PASSES + 1];
    bool uses_indices;
    clpool_packed_weights *packed; /* or NULL */
    /* For the pass that is open. */
    trial trials[INDEX_MODES];
    linked_peer peer;
} job;

/* One way to run a pass. */
typedef struct attempt {
    int pass; /* its position */
    index_mode indices;
    const char *variant; /* forced, or NULL */
} attempt;

/* The built-in workloads. */
workload_list case_rows(void);

/* The name of the row's kind of layer. Dies for an unknown op. */
const char *kind_of(const workload *row);

void describe_job(job *work, clpool_runtime *runtime, const workload *row, const setting *how);

/* Fills the inputs, and gives the same ones to oneDNN, if that is asked for and has the pass. */
void open_pass(job *work, int which, bool with_peer);
void close_pass(job *work);

/* `runtime` shares its queue with the job's. */
clpool_status launch_attempt(const job *work, const attempt *call, clpool_runtime *runtime);

/* The first spoils the outputs, and the second dies if one of them is wrong. */
void clear_attempt(job *work, const attempt *call);
void check_attempt(job *work, const attempt *call);

void add_row(workload_list *list, workload row);

/* As must(), but names the row. */
void must_suit(const workload *row, clpool_status status);

#endif
