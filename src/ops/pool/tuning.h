/* What tuning needs to know of a pooling call. */
#ifndef CLP_OPS_POOL_TUNING_H
#define CLP_OPS_POOL_TUNING_H

#include "ops/pool/operation.h"

typedef struct clp_checked_call {
    const clp_call *call;
    const clp_pooling *pooling;
} clp_checked_call;

clp_key_writer clp_write_pooling_key; /* of a clp_checked_call */

clpool_status clp_tune_pooling(clpool_runtime *runtime, const clp_call *call,
                               const clpool_launch *launch);

#endif
