/* A call of split or concat. The four operations differ only in direction and in names. */
#ifndef CLP_OPS_SPLIT_CALL_H
#define CLP_OPS_SPLIT_CALL_H

#include <clpool/split.h>

#include "engine/choice.h"

typedef struct clp_split_operation {
    const char *name, *whole_name, *parts_name;
    bool joins, accumulates;
} clp_split_operation;

typedef struct clp_split_call {
    const clp_split_operation *operation;
    const clpool_partition *partition;
    const clpool_tensor *whole, *parts;
    clp_trial *trial; /* in tuning's own calls */
} clp_split_call;

typedef struct clp_part_name {
    char text[24];
} clp_part_name;

clp_part_name clp_name_part(const char *parts_name, int part); /* "gparts[2]" */

static inline bool clp_is_dropped(const clpool_partition *partition, int part) {
    return partition->dropped && partition->dropped[part];
}

static inline int clp_cut_axis(const clpool_partition *partition, int rank) {
    return partition->axis < 0 ? partition->axis + rank : partition->axis;
}

/* Checks enough for the parts to be counted and read. */
clpool_status clp_check_partition(const clpool_partition *partition, const char *parts_name,
                                  const clpool_tensor *parts);

/* Checks the rest, apart from the buffers. */
clpool_status clp_check_split(const clp_split_call *call, const clpool_device *device,
                              bool accumulate);

clp_key_writer clp_write_split_key; /* of a clp_split_call */

/* For a call whose partition has been checked. */
clpool_status clp_tune_split(clpool_runtime *runtime, const clp_split_call *call,
                             const clpool_launch *launch);

/* Checks, plans or recalls the plan, and enqueues. */
clpool_status clp_run_split(clpool_runtime *runtime, const clp_split_call *call,
                            const clpool_launch *launch);

#endif
