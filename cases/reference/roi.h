/* ROI pooling, a sample at a time from its definition. Positions are rounded as roi.h says, and
 * all else is in double precision. It calls nothing in the library. */
#ifndef REFERENCE_ROI_H
#define REFERENCE_ROI_H

#include "reference/reference.h"

#include <clpool/roi.h>

typedef enum roi_operation {
    ROI_ALIGN_FORWARD,
    ROI_ALIGN_BACKWARD,
    ROI_POOL_FORWARD,
    ROI_POOL_BACKWARD,
    ROI_POOL_DOUBLE_BACKWARD,
    ROI_OPERATIONS
} roi_operation;

/* A gradient has the role of the tensor that it is for. */
typedef enum roi_role {
    ROI_FULL,
    ROI_POOLED,
    ROI_BOXES,
    ROI_BATCH_INDICES,
    ROI_INDICES,
    ROI_ROLES
} roi_role;

typedef struct roi_call {
    roi_operation operation;
    clpool_roi roi;
    ref_tensor tensors[ROI_ROLES]; /* those that are left out stay zero */
    const void *before;            /* for a call that accumulates, the output's buffer as it was */
} roi_call;

static inline roi_role roi_output_of(roi_operation operation) {
    return operation == ROI_ALIGN_BACKWARD || operation == ROI_POOL_BACKWARD ? ROI_FULL
                                                                             : ROI_POOLED;
}

/* Compares every `step`th channel from the last, and describes the first wrong element. */
bool roi_verify(const roi_call *call, int64_t step, char message[REF_MESSAGE_SIZE]);

#endif
