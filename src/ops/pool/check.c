/* What makes a pooling call valid. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "core/window.h"
#include "ops/pool/family.h"

static const char *name_of(clp_role role) {
    return clp_pool_family.args[role];
}

static clp_text shape_of(const clpool_tensor *tensor) {
    return clp_shape_text(tensor->rank, tensor->shape);
}

static clp_role first_given(const clp_call *call, clp_role from) {
    while (from < CLP_SCRATCH && !call->tensors[from])
        from++;
    return from;
}

static clpool_status check_description(const clp_call *call, clp_role role) {
    const clp_pool_op *operation = clp_pool_op_of(call);
    const clpool_tensor *tensor = call->tensors[role];
    const char *name = name_of(role);
    if (operation->shape_only & CLP_ARG(role))
        return clp_check_shape(name, tensor);
    if (!tensor)
        return (call->op->inputs | call->op->outputs) & ~operation->optional & CLP_ARG(role)
                   ? CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", name)
                   : CLPOOL_OK;
    return clp_check_operand(name, tensor, call->op->outputs & CLP_ARG(role));
}

static clpool_status check_value_types(const clp_call *call, const clpool_device *device) {
    if (clp_pool_op_of(call)->shape_only)
        return CLPOOL_OK;
    clp_role model = first_given(call, CLP_X);
    clpool_dtype dtype = call->tensors[model]->dtype;
    for (clp_role role = model; role < CLP_INDICES; role++)
        if (call->tensors[role] && call->tensors[role]->dtype != dtype &&
            !clp_pool_op_of(call)->widens)
            return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but %s is %s%s", name_of(role),
                            clpool_dtype_name(call->tensors[role]->dtype), name_of(model),
                            clpool_dtype_name(dtype),
                            clp_is_float(dtype) ? "" : "; only sums widen, to int32 or int64");
    if (!clp_is_float(dtype) && !clp_pool_op_of(call)->takes_integers)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH,
                        "%s is %s, but this operation needs a floating-point type", name_of(model),
                        clpool_dtype_name(dtype));
    if (dtype == CLPOOL_BOOL && !call->op->exact && !clp_pool_op_of(call)->widens)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH,
                        "%s is bool, which has only maxima, and sums of the types int32 and int64",
                        name_of(model));
    if (dtype == CLPOOL_FLOAT64 && !device->has_float64)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s is float64, which the device \"%s\" does not have",
                        name_of(model), device->name);
    return CLPOOL_OK;
}

static clpool_status check_samples(const clp_call *call, const clp_pooling *pooling) {
    const clpool_tensor *samples = call->tensors[CLP_SAMPLES], *x = call->tensors[CLP_X];
    if (!samples)
        return CLPOOL_OK;
    if (samples->dtype != CLPOOL_FLOAT32 && (samples->dtype != x->dtype || !clp_is_float(x->dtype)))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH,
                        "samples is %s, but must be float32 or x's floating-point type; x is %s",
                        clpool_dtype_name(samples->dtype), clpool_dtype_name(x->dtype));
    clpool_tensor wanted = {.rank = 3,
                            .shape = {pooling->batch, pooling->channels, pooling->window->rank}};
    if (!clp_same_shape(samples, &wanted))
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "samples is %s, but must be %s for an x of %s",
                        shape_of(samples).text, shape_of(&wanted).text, shape_of(x).text);
    return CLPOOL_OK;
}

static clpool_status check_shapes(const clp_call *call, clp_pooling *pooling) {
    const clpool_window *window = &call->attrs->window;
    clp_role full_role = first_given(call, CLP_X), pooled_role = first_given(call, CLP_Y);
    const clpool_tensor *full = call->tensors[full_role], *pooled = call->tensors[pooled_role];
    const int64_t *full_size, *pooled_size;
    CLP_TRY(clp_plane_size(window, name_of(full_role), full, &full_size));
    if (clp_pool_op_of(call)->unpools) {
        CLP_TRY(clp_plane_size(window, name_of(pooled_role), pooled, &pooled_size));
        CLP_TRY(clp_unpooling_axes(window, pooled_size, full_size, pooling->axes));
    } else {
        CLP_TRY(clpool_window_axes(window, full_size, pooling->axes));
    }
    int leading = full->rank - window->rank;
    pooling->batch = leading == 2 ? full->shape[0] : 1;
    pooling->channels = full->shape[leading - 1];
    clpool_tensor expected = *full;
    for (int i = 0; i < window->rank; i++)
        expected.shape[leading + i] = pooling->axes[i].output;

    for (clp_role role = full_role; role < CLP_SAMPLES; role++) {
        const clpool_tensor *tensor = call->tensors[role];
        if (tensor && role < CLP_Y && !clp_same_shape(tensor, full))
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but %s is %s", name_of(role),
                            shape_of(tensor).text, name_of(full_role), shape_of(full).text);
        if (tensor && role >= CLP_Y && !clp_same_shape(tensor, &expected))
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but this window over %s gives %s",
                            name_of(role), shape_of(tensor).text, shape_of(full).text,
                            shape_of(&expected).text);
    }
    return CLPOOL_OK;
}

static int64_t largest_index(const clp_pooling *pooling, clpool_index_format format) {
    int rank = pooling->window->rank;
    if (format == CLPOOL_INDEX_WINDOW)
        return clp_window_cells(rank, pooling->axes) - 1;
    int64_t cells = 1;
    for (int i = 0; i < rank; i++)
        cells *= pooling->axes[i].input;
    if (format == CLPOOL_INDEX_PLANE || format == CLPOOL_INDEX_PLANE_FROM_ONE)
        return cells - (format == CLPOOL_INDEX_PLANE);
    bool per_sample = format == CLPOOL_INDEX_SAMPLE || format == CLPOOL_INDEX_SAMPLE_CHANNELS_LAST;
    return cells * pooling->channels * (per_sample ? 1 : pooling->batch) - 1;
}

static clpool_status check_index_type(const clp_call *call, const clp_pooling *pooling,
                                      clp_role role, clpool_index_format format) {
    if (!call->tensors[role])
        return CLPOOL_OK;
    const char *format_name = clpool_index_format_name(format);
    if (!format_name)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the index format has the unknown value %d",
                        (int)format);
    clpool_dtype dtype = call->tensors[role]->dtype;
    bool local = format == CLPOOL_INDEX_WINDOW;
    int64_t limit = dtype == CLPOOL_INT64             ? INT64_MAX
                    : dtype == CLPOOL_INT32           ? INT32_MAX
                    : local && dtype == CLPOOL_UINT16 ? UINT16_MAX - 1
                    : local && dtype == CLPOOL_UINT8  ? UINT8_MAX - 1
                                                      : 0;
    if (!limit)
        return CLP_FAIL(
            CLPOOL_TYPE_MISMATCH, "%s is %s, but indices in the %s format are %sint32 or int64",
            name_of(role), clpool_dtype_name(dtype), format_name, local ? "uint8, uint16, " : "");
    int64_t largest = largest_index(pooling, format);
    if (largest > limit)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH,
                        "%s is %s, which cannot tell apart the %" PRId64
                        " cells of the %s format here",
                        name_of(role), clpool_dtype_name(dtype),
                        largest + (format != CLPOOL_INDEX_PLANE_FROM_ONE), format_name);
    return CLPOOL_OK;
}

static clpool_status check_settings(const clp_call *call, bool accumulate) {
    const clp_pool_op *operation = clp_pool_op_of(call);
    CLP_TRY(clp_check_window(call->attrs->has_window ? &call->attrs->window : NULL));
    if (accumulate && !operation->accumulates)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "accumulate is set, but only gradients, and averages and sums that are "
                        "neither quantised nor widened, can add into their output");
    bool is_fractional = call->attrs->window.placement == CLPOOL_FRACTIONAL;
    bool takes_samples = call->op->inputs & CLP_ARG(CLP_SAMPLES);
    if (is_fractional != takes_samples && !operation->unpools)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s",
                        takes_samples
                            ? "the window's placement must be CLPOOL_FRACTIONAL"
                            : "the window is fractional, which is for clpool_fractional_max_pool "
                              "and calls that go by its indices");
    if (operation->first_tie_only && call->attrs->window.tie_rule == CLPOOL_TIE_ALL)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the window's tie_rule is CLPOOL_TIE_ALL, which indices cannot express; "
                        "call clpool_%s_from_values",
                        call->op->name);
    if (clp_is_lp(operation->steps[0].reduction) &&
        !(call->attrs->power > 0 && isfinite(call->attrs->power)))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the power is %g; it must be finite and above 0",
                        call->attrs->power);
    return CLPOOL_OK;
}

clpool_status clp_check_quantization(const clpool_quantization *given, const clpool_tensor *x,
                                     clp_scalars *scalars) {
    if (!given || !x)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", given ? "x" : "the quantization");
    CLP_TRY(clp_check_reserved("the quantization", given->reserved, sizeof given->reserved));
    if (x->dtype != CLPOOL_INT8 && x->dtype != CLPOOL_UINT8) {
        CLP_TRY(clp_check_shape("x", x));
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "x is %s, but must be int8 or uint8",
                        clpool_dtype_name(x->dtype));
    }
    double output_scale = given->output_scale != 0 ? given->output_scale : given->scale;
    if (!(given->scale > 0 && output_scale > 0 && isfinite(output_scale) &&
          given->scale / output_scale <= FLT_MAX))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the scales are %g and %g; they must be finite and above 0, with a ratio "
                        "that float32 holds",
                        given->scale, output_scale);
    int lowest = x->dtype == CLPOOL_INT8 ? INT8_MIN : 0;
    const int32_t points[] = {given->zero_point, given->output_zero_point};
    for (int i = 0; i < 2; i++)
        if (points[i] < lowest || points[i] > lowest + UINT8_MAX)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                            "%szero_point is %" PRId32 ", which %s does not hold",
                            i ? "output_" : "", points[i], clpool_dtype_name(x->dtype));
    *scalars =
        (clp_scalars){(float)(given->scale / output_scale), (short)points[0], (short)points[1]};
    return CLPOOL_OK;
}

clpool_status clp_check_pooling(const clp_call *call, const clpool_device *device,
                                const clpool_launch *launch, clp_pooling *pooling) {
    *pooling = (clp_pooling){.window = &call->attrs->window,
                             .averages = clp_pool_op_of(call)->averages,
                             .accumulate = launch->accumulate,
                             .unpools = clp_pool_op_of(call)->unpools,
                             .quantized = clp_pool_op_of(call)->quantized,
                             .power = call->attrs->power,
                             .new_format = call->attrs->new_format};
    CLP_TRY(check_settings(call, launch->accumulate));
    for (clp_role role = CLP_X; role < CLP_SCRATCH; role++)
        CLP_TRY(check_description(call, role));
    CLP_TRY(check_value_types(call, device));
    CLP_TRY(check_shapes(call, pooling));
    CLP_TRY(check_samples(call, pooling));
    CLP_TRY(check_index_type(call, pooling, CLP_INDICES, call->attrs->window.index_format));
    return check_index_type(call, pooling, CLP_CONVERTED, call->attrs->new_format);
}
