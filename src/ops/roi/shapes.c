/* What makes a call of ROI pooling valid, and the shape that it gives. */
#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "ops/roi/family.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_BINS = 1 << 15,
    MOST_SAMPLES = 1 << 12,
    LONGEST_SIDE = 1 << 22,
};

#define SHAPE(tensor) (clp_shape_text((tensor)->rank, (tensor)->shape).text)

clpool_status clp_check_roi_settings(const clpool_roi *roi) {
    if (!roi)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "roi is NULL");
    CLP_TRY(clp_check_reserved("roi", roi->reserved_flags, sizeof roi->reserved_flags));
    CLP_TRY(clp_check_reserved("roi", roi->reserved, sizeof roi->reserved));
    for (int i = 0; i < 2; i++)
        if (roi->output[i] < 1 || roi->output[i] > MOST_BINS)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                            "output[%d] is %" PRId64 ", but must be from 1 to %d", i,
                            roi->output[i], MOST_BINS);
    if (roi->sampling_ratio < 0 || roi->sampling_ratio > MOST_SAMPLES)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "sampling_ratio is %" PRId64 ", but must be from 0 to %d",
                        roi->sampling_ratio, MOST_SAMPLES);
    if ((unsigned)roi->mode > CLPOOL_ROI_ONNX_MAX)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "mode is %d, which is no clpool_roi_mode",
                        (int)roi->mode);
    if (!(roi->spatial_scale >= 0 && roi->spatial_scale <= FLT_MAX))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "spatial_scale is %g, but must be finite and not negative",
                        roi->spatial_scale);
    return CLPOOL_OK;
}

static clpool_status describe(const int64_t *output, const char *name, const clpool_tensor *full,
                              const clpool_tensor *boxes, clpool_tensor *pooled) {
    CLP_TRY(clp_check_shape(name, full));
    CLP_TRY(clp_check_shape("boxes", boxes));
    if (full->rank != 4)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but must be N x C x H x W", name,
                        SHAPE(full));
    if (full->shape[0] > INT32_MAX || full->shape[2] > LONGEST_SIDE ||
        full->shape[3] > LONGEST_SIDE)
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "%s is %s, but may have at most 2^31 - 1 images, with sides of 2^22", name,
                        SHAPE(full));
    if (boxes->rank != 2 || boxes->shape[1] < 4 || boxes->shape[1] > 5)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "boxes is %s, but must be K x 5 or K x 4",
                        SHAPE(boxes));
    if (boxes->shape[0] > INT32_MAX)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "boxes is %s, but may have at most 2^31 - 1 rows",
                        SHAPE(boxes));
    *pooled = clpool_tensor_like(full, full->dtype,
                                 (int64_t[]){*boxes->shape, full->shape[1], output[0], output[1]});
    return clp_check_shape("the result", pooled);
}

clpool_status clpool_describe_roi(const clpool_roi *roi, const clpool_tensor *x,
                                  const clpool_tensor *boxes, clpool_tensor *y) {
    clpool_tensor pooled;
    clpool_status status = clp_check_roi_settings(roi);
    status = status ? status : describe(roi->output, "x", x, boxes, &pooled);
    if (status == CLPOOL_OK && !y)
        status = CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the tensor to describe is NULL");
    if (status == CLPOOL_OK)
        *y = pooled;
    return clp_blame("describe_roi", status);
}

static clpool_status check_shape(const clp_call *call, size_t number, int rank,
                                 const int64_t *shape) {
    const clpool_tensor *tensor = call->tensors[number];
    if (!tensor || (tensor->rank == rank && !memcmp(tensor->shape, shape, rank * sizeof *shape)))
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but must be %s",
                    clp_arg_name(call->op, number), SHAPE(tensor),
                    clp_shape_text(rank, shape).text);
}

static clpool_status check_type(const clp_call *call, size_t number, clpool_dtype one,
                                clpool_dtype other) {
    const clpool_tensor *tensor = call->tensors[number];
    if (!tensor || tensor->dtype == one || tensor->dtype == other)
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but must be %s%s%s",
                    clp_arg_name(call->op, number), clpool_dtype_name(tensor->dtype),
                    clpool_dtype_name(one), one == other ? "" : " or ",
                    one == other ? "" : clpool_dtype_name(other));
}

static clpool_status check_types(const clp_call *call, const clpool_device *device) {
    const clpool_tensor *full = call->tensors[CLP_ROI_FULL];
    const char *name = clp_arg_name(call->op, CLP_ROI_FULL);
    if (!clp_is_float(full->dtype))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but must be of a floating-point type",
                        name, clpool_dtype_name(full->dtype));
    if (full->dtype == CLPOOL_FLOAT64 && !device->has_float64)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s is float64, and the device \"%s\" has none", name,
                        device->name);
    bool is_large = full->shape[2] * full->shape[3] > INT32_MAX;
    CLP_TRY(check_type(call, CLP_ROI_POOLED, full->dtype, full->dtype));
    CLP_TRY(check_type(call, CLP_ROI_BOXES, full->dtype, CLPOOL_FLOAT32));
    CLP_TRY(check_type(call, CLP_ROI_BATCH_INDICES, CLPOOL_INT32, CLPOOL_INT64));
    return check_type(call, CLP_ROI_INDICES, is_large ? CLPOOL_INT64 : CLPOOL_INT32, CLPOOL_INT64);
}

clpool_status clp_check_roi(const clp_call *call, const clpool_device *device,
                            const clpool_launch *launch, clp_geometry *geometry) {
    const clp_op *op = call->op;
    const clpool_tensor *const *t = call->tensors;
    int mode = clp_roi_mode_of(call);
    *geometry = (clp_geometry){mode, clp_is_roi_backward(op)};
    if (mode == ROI_ALIGN_MAX && geometry->is_backward)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "CLPOOL_ROI_ONNX_MAX has no gradient");
    if (launch->accumulate && !geometry->is_backward && (mode == ROI_MAX || mode == ROI_ALIGN_MAX))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "a maximum cannot be used with launch.accumulate");
    for (size_t i = 0; i < CLP_ROI_TENSORS; i++) {
        bool optional =
            i == CLP_ROI_BATCH_INDICES || (i == CLP_ROI_INDICES && !(op->inputs & CLP_ARG(i)));
        if (t[i] || !optional)
            CLP_TRY(clp_check_operand(clp_arg_name(op, i), t[i], op->outputs & CLP_ARG(i)));
    }
    clpool_tensor pooled;
    CLP_TRY(describe(call->attrs->output, clp_arg_name(op, CLP_ROI_FULL), t[CLP_ROI_FULL],
                     t[CLP_ROI_BOXES], &pooled));
    if (t[CLP_ROI_BOXES]->shape[1] != (t[CLP_ROI_BATCH_INDICES] ? 4 : 5))
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "boxes is %s, but must be K x 4 with batch_indices, and K x 5 without",
                        SHAPE(t[CLP_ROI_BOXES]));
    CLP_TRY(check_shape(call, CLP_ROI_POOLED, 4, pooled.shape));
    CLP_TRY(check_shape(call, CLP_ROI_INDICES, 4, pooled.shape));
    CLP_TRY(check_shape(call, CLP_ROI_BATCH_INDICES, 1, pooled.shape));
    return check_types(call, device);
}
