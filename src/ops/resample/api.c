/* The resampling operations, and what makes their calls valid. */
#include <clpool/resample.h>

#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "ops/resample/family.h"

#include <inttypes.h>

#define X CLP_ARG(CLP_RESAMPLE_X)
#define Y CLP_ARG(CLP_RESAMPLE_Y)
#define LONGEST ((int64_t)1 << 24) /* float32 tells this many cells apart */

enum {
    RESIZE,
    RESIZE_BACKWARD,
    PAD,
    PAD_BACKWARD
};

static const clp_op operations[] = {
    {"resize", &clp_resample_family, .inputs = X, .outputs = Y},
    {"resize_backward", &clp_resample_family, {"gx", "gy"}, .inputs = Y, .outputs = X},
    {"pad", &clp_resample_family, .inputs = X, .outputs = Y, .exact = true},
    {"pad_backward", &clp_resample_family, {"gx", "gy"}, .inputs = Y, .outputs = X},
};

const clp_op *clp_resample_op_at(size_t position) {
    return position < CLP_COUNT(operations) ? &operations[position] : NULL;
}

static clpool_status check_axis(const clp_attrs *attrs, int axis, int64_t x, int64_t y) {
    int64_t low = attrs->low[axis];
    if (x > LONGEST || y > LONGEST || low > LONGEST || low < -LONGEST)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "spatial axis %d, or its border, has over 2^24 cells",
                        axis);
    if (x == 0 && y > 0 && attrs->rule != BY_CONSTANT)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "spatial axis %d has no cell to make %" PRId64 " from", axis, y);
    int64_t high = y - x - low, widest = clp_max(low, high);
    if (attrs->rule == BY_REFLECTING && widest > 0 && widest >= x)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "spatial axis %d has %" PRId64 " cells, too few to reflect %" PRId64, axis,
                        x, widest);
    if (attrs->rule == BY_WRAPPING && (widest > x || clp_min(low, high) < 0))
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "spatial axis %d has borders of %" PRId64 " and %" PRId64
                        ", but circular ones have 0 to its %" PRId64 " cells",
                        axis, low, high, x);
    return CLPOOL_OK;
}

clpool_status clp_check_resampling(const clp_call *call, const clpool_device *device,
                                   const clpool_launch *launch, clp_geometry *geometry) {
    (void)geometry;
    const clpool_tensor *x = call->tensors[CLP_RESAMPLE_X], *y = call->tensors[CLP_RESAMPLE_Y];
    const char *x_name = clp_arg_name(call->op, CLP_RESAMPLE_X),
               *y_name = clp_arg_name(call->op, CLP_RESAMPLE_Y);
    bool backward = clp_resamples_backward(call);
    bool sums =
        backward || call->attrs->rule == BY_LINEAR || call->attrs->rule == BY_LINEAR_ALIGNED;
    if (launch->accumulate)
        return CLP_FAIL(CLPOOL_UNSUPPORTED,
                        "accumulate is set, but this operation cannot add into its output");
    CLP_TRY(clp_check_operand(x_name, x, backward));
    CLP_TRY(clp_check_operand(y_name, y, !backward));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL has just been refused
    if (x->dtype != y->dtype)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but %s is %s", y_name,
                        clpool_dtype_name(y->dtype), x_name, clpool_dtype_name(x->dtype));
    if (sums && !clp_is_float(x->dtype))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but must be floating-point", x_name,
                        clpool_dtype_name(x->dtype));
    if (sums && x->dtype == CLPOOL_FLOAT64 && !device->has_float64)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s is float64, and the device \"%s\" has none", x_name,
                        device->name);
    if (x->rank < 3 || x->rank > 5 || y->rank != x->rank || x->shape[0] != y->shape[0] ||
        x->shape[1] != y->shape[1])
        return CLP_FAIL(
            CLPOOL_SHAPE_MISMATCH,
            "%s is %s and %s is %s, but they must be the same N x C with 1 to 3 more axes", x_name,
            clp_shape_text(x->rank, x->shape).text, y_name, clp_shape_text(y->rank, y->shape).text);
    for (int axis = 2; axis < x->rank; axis++)
        CLP_TRY(check_axis(call->attrs, axis - 2, x->shape[axis], y->shape[axis]));
    return CLPOOL_OK;
}

static clpool_status read_resizing(const clpool_resizing *resizing, clp_attrs *attrs) {
    CLP_TRY(CLP_CHECK_SETTINGS("the resizing", resizing));
    CLP_TRY(clp_check_reserved("the resizing", resizing->reserved_flags,
                               sizeof resizing->reserved_flags));
    if ((unsigned)resizing->mode > CLPOOL_LINEAR)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no interpolation number %d",
                        (int)resizing->mode);
    if (resizing->align_corners && resizing->mode != CLPOOL_LINEAR)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "align_corners is only for linear resizing");
    attrs->rule = resizing->align_corners ? BY_LINEAR_ALIGNED : resizing->mode;
    for (int i = 0; i < 3; i++) {
        double factor = attrs->factors[i] = resizing->factors[i];
        if (factor != 0 && !(factor >= 1.0 / LONGEST && factor <= LONGEST))
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                            "factors[%d] is %g; it must be 0, or from 2^-24 to 2^24", i, factor);
    }
    return CLPOOL_OK;
}

static clpool_status resize(clpool_runtime *runtime, int which, const clpool_resizing *resizing,
                            const clpool_tensor *x, const clpool_tensor *y,
                            const clpool_launch *launch) {
    clp_attrs attrs = {0};
    CLP_TRY(clp_blame(operations[which].name, read_resizing(resizing, &attrs)));
    return clp_execute(runtime, &(clp_call){&operations[which], &attrs, .tensors = {x, y}}, 1,
                       launch);
}

clpool_status clpool_resize(clpool_runtime *runtime, const clpool_resizing *resizing,
                            const clpool_tensor *x, const clpool_tensor *y,
                            const clpool_launch *launch) {
    return resize(runtime, RESIZE, resizing, x, y, launch);
}

clpool_status clpool_resize_backward(clpool_runtime *runtime, const clpool_resizing *resizing,
                                     const clpool_tensor *gy, const clpool_tensor *gx,
                                     const clpool_launch *launch) {
    return resize(runtime, RESIZE_BACKWARD, resizing, gx, gy, launch);
}

static clpool_status read_border(const clpool_border *border, const clpool_tensor *y,
                                 clp_scalars *scalars) {
    CLP_TRY(CLP_CHECK_SETTINGS("the border", border));
    CLP_TRY(clp_check_reserved("the border", &border->reserved_word, sizeof border->reserved_word));
    if ((unsigned)border->mode > CLPOOL_BORDER_CIRCULAR)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no border mode number %d",
                        (int)border->mode);
    if (!y || !clpool_dtype_name(y->dtype) || border->mode != CLPOOL_BORDER_CONSTANT)
        return CLPOOL_OK;
    double value = y->dtype == CLPOOL_BOOL ? border->value != 0 : border->value;
    if (clp_is_float(y->dtype) || fabs(value) < 0x1p63)
        clp_encode(y->dtype, &value, 1, &scalars->border);
    if (!clp_is_float(y->dtype) && clp_element(y->dtype, &scalars->border, 0) != value)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the border's value is %g, which %s does not hold",
                        value, clpool_dtype_name(y->dtype));
    return CLPOOL_OK;
}

static clpool_status pad(clpool_runtime *runtime, int which, const clpool_border *border,
                         const clpool_tensor *x, const clpool_tensor *y,
                         const clpool_launch *launch) {
    clp_scalars scalars = {0};
    CLP_TRY(clp_blame(operations[which].name, read_border(border, y, &scalars)));
    clp_attrs attrs = {BY_CONSTANT + border->mode,
                       .low = {border->low[0], border->low[1], border->low[2]}};
    return clp_execute(
        runtime, &(clp_call){&operations[which], &attrs, {x, y}, .scalars = &scalars}, 1, launch);
}

clpool_status clpool_pad(clpool_runtime *runtime, const clpool_border *border,
                         const clpool_tensor *x, const clpool_tensor *y,
                         const clpool_launch *launch) {
    return pad(runtime, PAD, border, x, y, launch);
}

clpool_status clpool_pad_backward(clpool_runtime *runtime, const clpool_border *border,
                                  const clpool_tensor *gy, const clpool_tensor *gx,
                                  const clpool_launch *launch) {
    return pad(runtime, PAD_BACKWARD, border, gx, gy, launch);
}
