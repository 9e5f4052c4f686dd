/* The public functions of split and concat. */
#include "core/arithmetic.h"
#include "ops/catalog.h"
#include "ops/split/variants.h"
#include "runtime/stack.h"

enum {
    SPLIT,
    SPLIT_BACKWARD,
    CONCAT,
    CONCAT_BACKWARD
};

static const clp_split_operation operations[] = {
    [SPLIT] = {"split", "x", "parts", .joins = false},
    [SPLIT_BACKWARD] = {"split_backward", "gx", "gparts", .joins = true, .accumulates = true},
    [CONCAT] = {"concat", "y", "parts", .joins = true},
    [CONCAT_BACKWARD] = {"concat_backward", "gy", "gparts", .joins = false, .accumulates = true},
};

static const char *operation_name(size_t operation) {
    return operation < CLP_COUNT(operations) ? operations[operation].name : NULL;
}

static const char *variant_name(size_t operation, size_t variant) {
    (void)operation;
    return clp_split_variant_name(variant);
}

const clp_family clp_split_family = {operation_name, variant_name};

static clpool_status enqueue_call(clpool_runtime *runtime, const void *call,
                                  const clpool_launch *launch) {
    return clp_run_split(runtime, call, launch);
}

static clpool_status run(int which, clpool_runtime *runtime, const clpool_partition *partition,
                         const clpool_tensor *whole, const clpool_tensor *parts,
                         const clpool_launch *launch) {
    clp_split_call call = {&operations[which], partition, whole, parts, NULL};
    return clp_enter(call.operation->name, enqueue_call, runtime, &call, launch);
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
