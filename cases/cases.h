/* The layers that the self-test, `clpool check`, `clpool tune`, the benchmark and the tests run.
 * A family has one file here, which is all that those know of it. Only the public API is used. */
#ifndef CASES_CASES_H
#define CASES_CASES_H

#include "reference/elements.h"

#include <clpool/clpool.h>

enum {
    LAYER_TENSORS = 16, /* inputs, or outputs */
    STEP_ARGS = 9,
    CALL_ARGS = 1 + LAYER_TENSORS,
    LAYER_ROLES = CLPOOL_ROLE_HX + 1,
    CASE_EXTRA_SIZE = 128,
    CASE_MESSAGE_SIZE = 1024,
};

typedef enum case_use {
    FOR_SELFTEST = 1,   /* small, with several groups, edges and tails */
    FOR_CHECK = 2,      /* `clpool check` */
    FOR_TUNING = 4,     /* `clpool tune` */
    FOR_BENCHMARK = 8,  /* a built-in workload */
    FOR_GPU = 16,       /* real layers, which GPUs' compilers and the proof's tests get */
    FOR_SIMULATION = 32 /* tiny, for Oclgrind and for injected faults */
} case_use;

/* A row of a family's table. A tool copies it, and may set its batch, type and layout. */
typedef struct layer_case {
    const char *name;
    unsigned uses;
    const char *kind;               /* find_case() puts another in its place */
    int64_t shape[CLPOOL_MAX_RANK]; /* up to the first 0; for pooling, of the full-size side */
    clpool_window window;
    const char *extra;     /* as in a table of workloads. Any may end with "then=ACTIVATION" */
    const char *meant_for; /* a part of "operation/variant" */
    clpool_layout layout;
    clpool_dtype dtype;
    int64_t gpu_batch;     /* 0: the shape's */
    int64_t offset;        /* of every tensor in its buffer */
    const char *neighbour; /* the tidy workload that it should keep up with */
    double power;          /* 0: 2 */
    int axis;              /* 0: the channels' */
    unsigned dropped;      /* a bit for each such part */
    clpool_roi_mode roi_mode;
    bool has_bias, has_batch_indices;
} layer_case;

/* A tensor by its place in a clpool_layer_call. 0 is none, and EACH stands for all of a role. */
#define SLOT(role, number) (1 + CLPOOL_ROLE_##role * CALL_ARGS + (number))
#define EACH LAYER_TENSORS
#define SLOT_ROLE(slot) ((clpool_layer_role)(((slot)-1) / CALL_ARGS))
#define SLOT_NUMBER(slot) (((slot)-1) % CALL_ARGS)

/* The checker's passes, and one that makes those inputs which cannot be random. */
typedef enum step_pass {
    PASS_NONE,
    PASS_SETUP,
    PASS_INFERENCE,
    PASS_FORWARD,
    PASS_BACKWARD,
    PASS_DOUBLE_BACKWARD
} step_pass;

/* One call of the library. Its pass says which of its tensors it writes. */
typedef struct layer_step {
    step_pass pass;
    int operation; /* this and the order of the arguments are the family's own */
    int args[STEP_ARGS];
    const char *timed_as; /* NULL: "forward" or "backward" */
    bool accumulates;
} layer_step;

typedef struct case_layer case_layer;

typedef struct layer_kind {
    const char *name;
    /* Reads the extra, and adds the tensors. */
    bool (*describe)(case_layer *layer);
    const layer_step *steps; /* in order of pass, ended by {0} */
    bool is_workload;        /* the benchmark's peers know it */
} layer_kind;

/* A step with its tensors. One that the layer lacks has the rank 0. */
typedef struct case_call {
    const case_layer *layer;
    const layer_step *step;
    int count, slots[CALL_ARGS];
    unsigned outputs; /* a bit for each argument */
    ref_tensor args[CALL_ARGS];
    bool has_exact_sums;
} case_call;

typedef struct call_cost {
    int64_t bytes_read, bytes_written; /* without indices */
    double flops;                      /* set if arithmetic bounds the call */
    bool is_depthwise;
} call_cost;

typedef struct case_family {
    const char *name;
    const layer_kind *kinds; /* these two end with {0} */
    const layer_case *cases;
    const char *(*operation_name)(int operation);
    clpool_status (*invoke)(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch);
    /* Compares the outputs' data with the reference: all, or a sample of about this many terms. */
    bool (*verify)(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]);
    /* Corrects the tensors' sizes, where they are not the cost. May be left out. */
    void (*count)(const case_call *call, call_cost *cost);
    /* Fills an input for which noise will not do, or returns false. May be left out. */
    bool (*draw)(const case_layer *layer, int slot, const ref_tensor *tensor);
} case_family;

/* It points into itself, so it cannot be moved. */
struct case_layer {
    layer_case row;
    const case_family *family;
    const layer_kind *kind;
    clpool_layer_tensor inputs[LAYER_TENSORS], outputs[LAYER_TENSORS];
    clpool_layer checked;                /* for clpool_check_layer() */
    const char *variant;                 /* which that forces */
    int64_t settings[1 + LAYER_TENSORS]; /* what the family has read from the extra */
    char extra[CASE_EXTRA_SIZE];         /* the row's, less its activation */
    clpool_epilogue epilogue;            /* for a forward pass that takes one */
    char error[CASE_MESSAGE_SIZE];
};

/* The rows that have this use; NULL past the last. */
const layer_case *case_at(case_use use, size_t position);

/* Likewise those of the operation's family, as layers that have the operation, and first the ones
 * that are meant for the variant. The self-test's come in both layouts and with both kinds of
 * indices, and a GPU's with its batch. */
bool find_case(case_use use, const char *operation, const char *variant, size_t position,
               layer_case *found);
bool is_meant_for(const layer_case *row, const char *operation, const char *variant);

/* These give NULL for an unknown name. `family` may be NULL. */
const layer_kind *find_kind(const char *name, const case_family **family);
const case_family *find_family(const char *operation);
const layer_step *find_step(const case_family *family, const layer_kind *kind,
                            const char *operation);

/* The row's shape, type and layout. */
clpool_tensor tensor_of(const layer_case *row);

/* Needs no device. A failure leaves its cause in the layer. */
bool describe_layer(const layer_case *row, case_layer *layer);

/* Without buffers. False if the layer has none of the step's outputs. */
bool describe_call(const case_layer *layer, const layer_step *step, case_call *call);

call_cost cost_of(const case_call *call);

/* Whether any of these arguments is of an integer type, and not of the layer's own. */
bool has_indices(const case_call *call, unsigned args);

clpool_status invoke_call(clpool_runtime *runtime, const case_call *call,
                          const clpool_launch *launch);

#endif
