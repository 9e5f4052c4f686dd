/* How a variant runs a problem: its kernels, and its share of the workspace. */
#ifndef CLP_OPS_CONV_PLAN_H
#define CLP_OPS_CONV_PLAN_H

#include "ops/conv/problem.h"
#include "runtime/sequence.h"

enum {
    CLP_CONV_MAX_KERNELS = 3
};

typedef struct clp_conv_kernel {
    const clp_kernel_source *source;
    char defines[320];
    int64_t work_items, group_size;
    clp_program *program;
} clp_conv_kernel;

typedef struct clp_conv_run clp_conv_run;

typedef struct clp_conv_plan {
    clp_conv_problem problem;
    const char *variant;
    clpool_status failure; /* of the driver: it ends the call, where an reason would not */
    int64_t bytes;         /* for the profile of a kernel that does the whole pass */
    int64_t workspace_elements, workspace_limit; /* in the type of sums */
    size_t kernel_count;
    clp_conv_kernel kernels[CLP_CONV_MAX_KERNELS];
    /* Left out where each kernel runs once, in order. */
    clpool_status (*enqueue)(clp_conv_run *run);
} clp_conv_plan;

/* A plan being enqueued. */
struct clp_conv_run {
    const clp_conv_plan *plan;
    clp_sequence *sequence;
    cl_mem buffers[CLP_CONV_BUFFERS];
    clp_dispatch record; /* what every launch reports */
    clp_build_cost costs[CLP_CONV_MAX_KERNELS];
};

/* How a kernel is built. */
typedef enum clp_conv_style {
    CLP_CONV_PLAIN,   /* scalar, with 64-bit offsets */
    CLP_CONV_COMPACT, /* scalar, with 32-bit offsets where they do */
    CLP_CONV_VECTORS, /* for CPUs: long runs of work in groups of one */
} clp_conv_style;

clp_conv_kernel *clp_add_conv_kernel(clp_conv_plan *plan, const clpool_device *device,
                                     const clp_kernel_source *source, clp_conv_style style,
                                     int64_t work_items);

void clp_conv_define(clp_conv_kernel *kernel, const char *name, int64_t value);

/* Takes the next elements of the workspace, and returns where they start. */
int64_t clp_conv_reserve(clp_conv_plan *plan, int64_t elements);

/* Lays out one part of packed weights, without reserving it. */
void clp_conv_set_packing(clp_conv_arguments *a, int64_t block, int64_t chunk);

/* Reserves the packed weights' parts and adds the kernel that fills or empties them. */
void clp_add_conv_packing(clp_conv_plan *plan, const clpool_device *device, int64_t parts);

/* Enqueues one of the plan's kernels, which gets `in` as its first buffer. */
clpool_status clp_launch_conv_kernel(clp_conv_run *run, size_t kernel, const clp_conv_arguments *a,
                                     int64_t work_items, int in);

#endif
