/* The public functions of ROI pooling. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "ops/roi/family.h"

#define FULL CLP_ARG(CLP_ROI_FULL)
#define POOLED CLP_ARG(CLP_ROI_POOLED)
#define INDICES CLP_ARG(CLP_ROI_INDICES)

#define OP(called, full, pooled, from, to, is_exact)                                               \
    .op = {.name = (called),                                                                       \
           .family = &clp_roi_family,                                                              \
           .args = {full, pooled},                                                                 \
           .inputs = (from) | CLP_ARG(CLP_ROI_BOXES) | CLP_ARG(CLP_ROI_BATCH_INDICES),             \
           .outputs = (to),                                                                        \
           .exact = (is_exact)}

enum {
    ALIGN,
    ALIGN_BACKWARD,
    POOL,
    POOL_BACKWARD,
    POOL_DOUBLE_BACKWARD
};

static const clp_roi_op operations[] = {
    {OP("roi_align", "x", "y", FULL, POOLED, false), ROI_ALIGN},
    {OP("roi_align_backward", "gx", "gy", POOLED, FULL, false), ROI_ALIGN},
    {OP("roi_pool", "x", "y", FULL, POOLED | INDICES, true), ROI_MAX},
    {OP("roi_pool_backward", "gx", "gy", POOLED | INDICES, FULL, false), ROI_MAX},
    {OP("roi_pool_double_backward", "ggx", "ggy", FULL | INDICES, POOLED, true), ROI_PICK},
};

const clp_op *clp_roi_op_at(size_t position) {
    return position < CLP_COUNT(operations) ? &operations[position].op : NULL;
}

static clpool_status run(int which, clpool_runtime *runtime, const clpool_roi *roi, clp_call call,
                         const clpool_launch *launch) {
    call.op = &operations[which].op;
    CLP_TRY(clp_blame(call.op->name, clp_check_roi_settings(roi)));
    bool aligns = operations[which].mode == ROI_ALIGN;
    call.attrs = &(clp_attrs){{roi->output[0], roi->output[1]},
                              aligns ? roi->sampling_ratio : 0,
                              aligns && roi->aligned,
                              aligns && roi->mode == CLPOOL_ROI_ONNX_MAX};
    call.scalars = &(clp_scalars){clp_real_of(roi->spatial_scale ? roi->spatial_scale : 1)};
    return clp_execute(runtime, &call, 1, launch);
}

#define RUN(which, full, pooled, indices)                                                          \
    run(which, runtime, roi, (clp_call){.tensors = {full, pooled, indices, boxes, batch_indices}}, \
        launch)

clpool_status clpool_roi_align(clpool_runtime *runtime, const clpool_roi *roi,
                               const clpool_tensor *x, const clpool_tensor *boxes,
                               const clpool_tensor *batch_indices, const clpool_tensor *y,
                               const clpool_launch *launch) {
    return RUN(ALIGN, x, y, NULL);
}

clpool_status clpool_roi_align_backward(clpool_runtime *runtime, const clpool_roi *roi,
                                        const clpool_tensor *gy, const clpool_tensor *boxes,
                                        const clpool_tensor *batch_indices, const clpool_tensor *gx,
                                        const clpool_launch *launch) {
    return RUN(ALIGN_BACKWARD, gx, gy, NULL);
}

clpool_status clpool_roi_pool(clpool_runtime *runtime, const clpool_roi *roi,
                              const clpool_tensor *x, const clpool_tensor *boxes,
                              const clpool_tensor *batch_indices, const clpool_tensor *y,
                              const clpool_tensor *indices, const clpool_launch *launch) {
    return RUN(POOL, x, y, indices);
}

clpool_status clpool_roi_pool_backward(clpool_runtime *runtime, const clpool_roi *roi,
                                       const clpool_tensor *gy, const clpool_tensor *boxes,
                                       const clpool_tensor *batch_indices,
                                       const clpool_tensor *indices, const clpool_tensor *gx,
                                       const clpool_launch *launch) {
    return RUN(POOL_BACKWARD, gx, gy, indices);
}

clpool_status clpool_roi_pool_double_backward(clpool_runtime *runtime, const clpool_roi *roi,
                                              const clpool_tensor *ggx, const clpool_tensor *boxes,
                                              const clpool_tensor *batch_indices,
                                              const clpool_tensor *indices,
                                              const clpool_tensor *ggy,
                                              const clpool_launch *launch) {
    return RUN(POOL_DOUBLE_BACKWARD, ggx, ggy, indices);
}
