/* Variants, and the plan that one makes for a step of a call. */
#ifndef CLP_ENGINE_PLAN_H
#define CLP_ENGINE_PLAN_H

#include "runtime/sequence.h"
#include "runtime/tuning/knobs.h"

/* A step in canonical form. Each family defines its own, which holds the kernels' argument block
 * and the knobs that tuning sets. */
typedef struct clp_problem clp_problem;

typedef struct clp_layout {
    size_t problem_size, arguments_offset, arguments_size, knobs_offset;
    size_t buffer_count; /* the kernels' parameters before the argument block */
} clp_layout;

enum {
    CLP_PROBLEM_BYTES = 1280,
    CLP_MAX_KERNELS = 3,
    CLP_MAX_BUFFERS = 10,
    /* By a count of instructions, under half a second of the weakest GPU's compute unit. */
    CLP_TERMS_PER_UNIT = 1 << 26,
    /* A kernel's buffer is a tensor's, by its number in the call, or one of these. */
    CLP_NO_BUFFER = -1,
    CLP_SCRATCH_BUFFER = -2,
};

#define CLP_LAYOUT(buffers)                                                                        \
    {                                                                                              \
        sizeof(clp_problem), offsetof(clp_problem, arguments),                                     \
            sizeof(((clp_problem *)NULL)->arguments), offsetof(clp_problem, knobs), buffers        \
    }

#define CLP_NO_ROOM "it does not fit in the workspace"

/* What a step depends on besides its call. */
typedef struct clp_setup {
    bool accumulate;
    bool misaligned;    /* some buffer starts off a multiple of 16 bytes */
    bool wide;          /* use 64-bit offsets, however small the tensors */
    bool keeps_packing; /* the launch has packed weights */
} clp_setup;

typedef struct clp_kernel {
    const clp_kernel_source *source;
    char defines[640];
    int64_t first, work_items, group_size; /* `first` is the global offset */
    /* How many terms a work-item sums, for a kernel that can run long. Its launch may then be cut,
     * so it must find its work by get_global_id() or GROUP_NUMBER(). */
    int64_t terms;
    const char *aside;    /* for one that only helps another, what to say of it in the profile */
    bool before_epilogue; /* it stores no results, so one program serves every activation */
} clp_kernel;

/* What a plan's first kernel leaves in scratch, if that depends on one tensor alone. */
typedef struct clp_packing {
    uint64_t order; /* equal for equal contents; 0 if there is no such kernel */
    size_t tensor;
} clp_packing;

typedef struct clp_running clp_running;

typedef struct clp_plan {
    /* The family fills in these, and a variant may change them. */
    clp_problem *problem; /* a variant gets a copy */
    int buffers[CLP_MAX_BUFFERS];
    clp_scratch scratch;
    int64_t bytes; /* read and written, for the profile */
    int64_t path;  /* tells apart what the same programs do in ways that need proofs of their own */

    clp_packing packing;

    const clpool_runtime *runtime;
    size_t kernel_count;
    clp_kernel kernels[CLP_MAX_KERNELS];
    int64_t private_bytes; /* at least what a work-group keeps in large arrays */
    /* Left out where each kernel runs once, in order. */
    clpool_status (*enqueue)(clp_running *running);
    const char *unsupported; /* a reason that showed only in planning */
    clpool_status failure;   /* of the driver, which ends the call */
} clp_plan;

enum {
    CLP_FOR_CPU = 1,
    CLP_FOR_GPU = 2,
    CLP_FOR_ANY = 3,   /* only "general", which ends each list and takes any problem */
    CLP_BORROWED = 4,  /* it calls another library */
    CLP_ON_REQUEST = 8 /* it is less exact, so it is only forced, or allowed by the options */
};

/* The two tests return NULL, or the reason against. Either may be left out. A variant with no
 * plan() is a name for the usual choice among those that are not borrowed. */
typedef struct clp_variant {
    const char *name;
    unsigned kind;
    const char *(*unsupported)(const clp_problem *problem);   /* it would be wrong */
    const char *(*not_preferred)(const clp_problem *problem); /* a later variant is faster */
    void (*plan)(const clp_problem *problem, const clpool_device *device, clp_plan *plan);
} clp_variant;

clp_kernel *clp_add_kernel(clp_plan *plan, const clp_kernel_source *source);

/* Adds a macro to the build options of the kernel that was added last. */
void clp_define(clp_plan *plan, const char *name, int64_t value);
void clp_define_for(clp_kernel *kernel, const char *name, int64_t value);

/* The largest power of two up to `wanted` that the device takes as a work-group. */
int64_t clp_fit_group(const clpool_device *device, int64_t wanted);

/* A step as its family poses it. */
typedef struct clp_step {
    const clp_variant *const *variants; /* best first, ended by NULL */
    clp_plan plan;
    const char *description;
    /* Reasons against every variant but general. A trivial step gets that whatever is forced. */
    const char *unsupported, *not_preferred;
    bool trivial;
} clp_step;

/* Refuses a name that no operation lists. NULL, which forces no variant, passes. */
clpool_status clp_check_variant_name(const char *name);

typedef struct clp_planner clp_planner;

/* Chooses a variant, and builds and proves its programs. NULL stands for a step that has no work in
 * this call, so that the steps of a sample have the same numbers. */
clpool_status clp_plan_step(clp_planner *planner, const clp_step *step);

/* A step that a plan's own enqueue() is enqueuing. */
struct clp_running {
    const struct clp_call *call;
    const clp_problem *problem;
    cl_mem buffers[CLP_MAX_BUFFERS];
    clp_sequence *sequence;
    clp_dispatch record; /* what every launch reports */
    struct clp_task *task;
};

/* Enqueues one of the plan's kernels with the running step's buffers. A count of 0 is the plan's.
 */
clpool_status clp_launch_kernel(clp_running *running, size_t kernel, const void *arguments,
                                int64_t work_items);

#endif
