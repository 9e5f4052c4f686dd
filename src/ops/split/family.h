/* Split and concat as data. The four operations differ only in direction and in names. */
#ifndef CLP_OPS_SPLIT_FAMILY_H
#define CLP_OPS_SPLIT_FAMILY_H

#include <clpool/split.h>

#include "engine/op.h"

/* The parts are the call's list, in which dropped ones are unused. */
enum {
    CLP_WHOLE
};

typedef struct clp_split_op {
    clp_op op;
    bool accumulates;
} clp_split_op;

struct clp_attrs {
    int axis;
};

struct clp_geometry {
    int axis; /* counted from the first */
};

extern const clp_family clp_split_family;

static inline bool clp_joins(const clp_call *call) {
    return call->op->outputs == CLP_ARG(CLP_WHOLE);
}

static inline bool clp_is_dropped(const clp_call *call, size_t part) {
    return call->unused && call->unused[part];
}

/* Checks enough for the parts to be counted and read. */
clpool_status clp_check_partition(const clpool_partition *partition, const char *parts_name,
                                  const clpool_tensor *parts);

/* The family's hooks that are in other files. */
const clp_op *clp_split_op_at(size_t position);
const clp_variant *const *clp_split_variants_of(const clp_op *op);
clpool_status clp_check_split(const clp_call *call, const clpool_device *device,
                              const clpool_launch *launch, clp_geometry *geometry);

#endif
