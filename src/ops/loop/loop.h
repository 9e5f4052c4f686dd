/* An operation as a few loops over its tensors: see kernels/loop/arguments.h. Each operation only
 * checks its shapes and describes those loops. All else is shared. */
#ifndef CLP_OPS_LOOP_LOOP_H
#define CLP_OPS_LOOP_LOOP_H

#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "engine/op.h"
#include "loop/arguments.h"

#define CLP_AXIS(number) (1u << (number))

enum {
    CLP_MAX_LOOPS = 6
};

/* What a loop finds at each index. */
typedef struct clp_slot {
    int type;   /* a clpool_dtype, or A_NUMBER and so on */
    int buffer; /* a tensor's number in the call, CLP_SCRATCH_BUFFER or CLP_NO_BUFFER */
    int64_t offset, strides[AXES];
} clp_slot;

typedef struct clp_shape {
    int rank;
    int64_t lengths[AXES];
} clp_shape;

typedef struct clp_loop {
    int function;
    clp_shape shape;
    unsigned reduced;
    int inputs, outputs;
    clp_slot slots[SLOTS];
    int64_t parameter, index_stride;
    bool activated, skipped;
} clp_loop;

/* All calls of an operation have the same number of loops, some of which may be skipped. */
typedef struct clp_loops {
    clpool_dtype dtype; /* that is computed in: float32, float64 or int64 */
    int count;
    clp_loop each[CLP_MAX_LOOPS];
    int64_t scratch_elements;
    int64_t index_bound; /* for drawing samples' indices and labels */
} clp_loops;

struct clp_attrs {
    int64_t function; /* or another choice among the operation's formulas */
    int64_t axes, groups, flag;
};

struct clp_geometry {
    int none;
};

typedef struct clp_loop_op {
    clp_op op;
    /* Gets tensors that are valid in themselves, and `dtype` as the widest floating-point type. */
    clpool_status (*describe)(const clp_call *call, clp_loops *loops);
    /* Sets of CLP_ARG(). Samples' tensors are above 0 if `positive`, and indices if `indexing`. */
    unsigned optional, floats, positive, indexing;
} clp_loop_op;

extern const clp_family clp_loop_family;

#define CLP_LOOP_OP(called, from, to, ...)                                                         \
    .op.name = (called), .op.family = &clp_loop_family, .op.inputs = (from), .op.outputs = (to),   \
    .op.args = {__VA_ARGS__}

extern const clp_loop_op clp_elementwise, clp_reduce, clp_batch_norm, clp_batch_norm_backward,
    clp_group_norm, clp_group_norm_backward, clp_softmax, clp_softmax_backward, clp_log_softmax,
    clp_log_softmax_backward, clp_cross_entropy, clp_cross_entropy_backward, clp_gather,
    clp_gather_backward, clp_uniform, clp_normal, clp_bernoulli, clp_dropout, clp_sgd, clp_adam;

/* Checks the call, and describes its loops. `device` may be NULL for one that has passed. */
clpool_status clp_describe_loops(const clp_call *call, const clpool_device *device,
                                 clp_loops *loops);

clpool_status clp_run_loops(clpool_runtime *runtime, const clp_loop_op *op, clp_attrs attrs,
                            clp_scalars scalars, const clpool_tensor *const *tensors, size_t count,
                            const clpool_launch *launch);

/* Expects `runtime` and `launch`. The tensors are in order of number. */
#define CLP_RUN_LOOPS(op, attrs, scalars, ...)                                                     \
    clp_run_loops(runtime, op, attrs, scalars, (const clpool_tensor *[]){__VA_ARGS__},             \
                  sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *), launch)

/* Shapes, and sets of their axes. */
clp_shape clp_shape_of(const clpool_tensor *tensor);
unsigned clp_all_axes(const clp_shape *shape);
int64_t clp_count_indices(const clp_shape *shape, unsigned axes);
clp_shape clp_with_ones(clp_shape shape, unsigned axes);
clp_shape clp_only(const clp_shape *shape, unsigned axes);

/* A tensor that is left out passes these. */
clpool_status clp_check_has_shape(const clp_call *call, size_t number, clp_shape wanted);
clpool_status clp_check_broadcasts(const clp_call *call, size_t number, const clp_shape *to);
clpool_status clp_check_index_type(const clp_call *call, size_t number);

/* Makes a negative axis count from the end. */
clpool_status clp_find_axis(const clp_call *call, size_t number, int64_t axis, int *found);

/* A tensor whose axes are the last ones among `axes`. One that is left out reads as `absent`. */
clp_slot clp_tensor_slot(const clp_call *call, size_t number, unsigned axes, int absent);

clp_slot clp_constant_slot(int type);

/* The position among `axes`, in row-major order. */
clp_slot clp_position_slot(const clp_shape *shape, unsigned axes);

/* New scratch memory over `axes`, which lie in the order that they have in `model`. */
clp_slot clp_scratch_slot(clp_loops *loops, const clp_shape *shape, unsigned axes,
                          const clp_slot *model);

/* The tensor, or scratch memory if that is left out. */
clp_slot clp_tensor_or_scratch(const clp_call *call, size_t number, clp_loops *loops,
                               const clp_shape *shape, unsigned axes, const clp_slot *model);

/* Lists the axes from the innermost in a slot's memory to the outermost. */
void clp_order_axes(const clp_shape *shape, const clp_slot *slot, int *order);

clp_loop *clp_add_loop(clp_loops *loops, int function, clp_shape shape, unsigned reduced,
                       const clp_slot *inputs, int input_count, const clp_slot *outputs,
                       int output_count);

/* The arguments of that from the inputs on are two of these. */
#define CLP_SLOTS(...)                                                                             \
    (const clp_slot[]){__VA_ARGS__}, (int)(sizeof((clp_slot[]){__VA_ARGS__}) / sizeof(clp_slot))

#endif
