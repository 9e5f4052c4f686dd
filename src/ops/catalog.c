/* The families, and the public lists of their operations and variants. */
#include <clpool/variants.h>
#include <string.h>

#include "engine/op.h"

extern const clp_family clp_pool_family, clp_split_family, clp_conv_family, clp_roi_family,
    clp_loop_family, clp_resample_family;

static const clp_family *const families[] = {&clp_pool_family,
                                             &clp_split_family,
                                             &clp_conv_family,
                                             &clp_roi_family,
                                             &clp_loop_family,
                                             &clp_resample_family,
                                             NULL};

static const clp_op *op_at(size_t position) {
    for (const clp_family *const *family = families; *family; family++)
        for (size_t i = 0; (*family)->op_at(i); i++)
            if (position-- == 0)
                return (*family)->op_at(i);
    return NULL;
}

const char *clpool_operation_name(size_t position) {
    const clp_op *op = op_at(position);
    return op ? op->name : NULL;
}

const char *clpool_variant_name(const char *operation, size_t position) {
    const clp_op *op;
    for (size_t i = 0; operation && (op = op_at(i)); i++)
        if (strcmp(op->name, operation) == 0)
            for (const clp_variant *const *variant = op->family->variants_of(op); *variant;
                 variant++)
                if (position-- == 0)
                    return (*variant)->name;
    return NULL;
}
