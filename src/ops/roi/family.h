/* ROI align and ROI max pooling as data. */
#ifndef CLP_OPS_ROI_FAMILY_H
#define CLP_OPS_ROI_FAMILY_H

#include "engine/op.h"
#include "roi/arguments.h"

#include <clpool/roi.h>

/* A call's tensors, in the order of the kernels' parameters. A gradient has the place of the tensor
 * that it is for. */
enum {
    CLP_ROI_FULL,
    CLP_ROI_POOLED,
    CLP_ROI_INDICES,
    CLP_ROI_BOXES,
    CLP_ROI_BATCH_INDICES,
    CLP_ROI_TENSORS,
    CLP_ROI_BUFFERS /* the last is the scratch */
};

typedef struct clp_roi_op {
    clp_op op;
    int mode; /* a ROI_ constant */
} clp_roi_op;

struct clp_attrs {
    int64_t output[2], sampling_ratio, aligned, takes_maximum;
};

struct clp_geometry {
    int mode;
    bool is_backward;
};

struct clp_problem {
    clp_geometry kind;
    clpool_dtype dtype;
    bool small_offsets; /* of the tensors; scratch has yet to be counted */
    clp_roi_arguments arguments;
    clp_knobs knobs;
};

extern const clp_family clp_roi_family;

static inline bool clp_is_roi_backward(const clp_op *op) {
    return op->outputs == CLP_ARG(CLP_ROI_FULL);
}

static inline int clp_roi_mode_of(const clp_call *call) {
    return call->attrs->takes_maximum ? ROI_ALIGN_MAX : ((const clp_roi_op *)call->op)->mode;
}

clpool_status clp_check_roi_settings(const clpool_roi *roi);

/* The family's hooks that are in other files. */
const clp_op *clp_roi_op_at(size_t position);
const clp_variant *const *clp_roi_variants_of(const clp_op *op);
clpool_status clp_check_roi(const clp_call *call, const clpool_device *device,
                            const clpool_launch *launch, clp_geometry *geometry);
void clp_shrink_roi(clp_sample *sample, const clp_geometry *geometry, clp_scale scale);
bool clp_draw_roi(const clp_call *call, const clp_geometry *geometry, size_t number,
                  double *values);
void clp_pose_known_roi(clp_sample *sample);
double clp_known_roi(const clp_call *call, size_t number, int64_t element);
extern const clp_scalars clp_roi_sample_scalars;

#endif
