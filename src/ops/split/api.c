/* The public functions of split and concat. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "ops/split/family.h"

enum {
    SPLIT,
    SPLIT_BACKWARD,
    CONCAT,
    CONCAT_BACKWARD
};

#define OP(called, whole, parts, from, to)                                                         \
    .op = {.name = (called),                                                                       \
           .family = &clp_split_family,                                                            \
           .args = {[CLP_WHOLE] = (whole), [CLP_LIST] = (parts)},                                  \
           .inputs = CLP_ARG(from),                                                                \
           .outputs = CLP_ARG(to),                                                                 \
           .exact = true}

static const clp_split_op operations[] = {
    [SPLIT] = {OP("split", "x", "parts", CLP_WHOLE, CLP_LIST)},
    [SPLIT_BACKWARD] = {OP("split_backward", "gx", "gparts", CLP_LIST, CLP_WHOLE),
                        .accumulates = true},
    [CONCAT] = {OP("concat", "y", "parts", CLP_LIST, CLP_WHOLE)},
    [CONCAT_BACKWARD] = {OP("concat_backward", "gy", "gparts", CLP_WHOLE, CLP_LIST),
                         .accumulates = true},
};

const clp_op *clp_split_op_at(size_t position) {
    return position < CLP_COUNT(operations) ? &operations[position].op : NULL;
}

static clpool_status run(int which, clpool_runtime *runtime, const clpool_partition *partition,
                         const clpool_tensor *whole, const clpool_tensor *parts,
                         const clpool_launch *launch) {
    const clp_op *op = &operations[which].op;
    CLP_TRY(clp_blame(op->name, clp_check_partition(partition, op->args[CLP_LIST], parts)));
    clp_call call = {op,
                     &(clp_attrs){partition->axis},
                     {whole},
                     .list = parts,
                     .list_count = (size_t)partition->count,
                     .unused = partition->dropped};
    return clp_execute(runtime, &call, 1, launch);
}

clpool_status clpool_split(clpool_runtime *runtime, const clpool_partition *partition,
                           const clpool_tensor *x, const clpool_tensor *parts,
                           const clpool_launch *launch) {
    return run(SPLIT, runtime, partition, x, parts, launch);
}

clpool_status clpool_split_backward(clpool_runtime *runtime, const clpool_partition *partition,
                                    const clpool_tensor *gparts, const clpool_tensor *gx,
                                    const clpool_launch *launch) {
    return run(SPLIT_BACKWARD, runtime, partition, gx, gparts, launch);
}

clpool_status clpool_concat(clpool_runtime *runtime, const clpool_partition *partition,
                            const clpool_tensor *parts, const clpool_tensor *y,
                            const clpool_launch *launch) {
    return run(CONCAT, runtime, partition, y, parts, launch);
}

clpool_status clpool_concat_backward(clpool_runtime *runtime, const clpool_partition *partition,
                                     const clpool_tensor *gy, const clpool_tensor *gparts,
                                     const clpool_launch *launch) {
    return run(CONCAT_BACKWARD, runtime, partition, gy, gparts, launch);
}
