/* What the engine asks of ROI pooling: a call's one step, and its key in the tuning file. */
#include "ops/roi/family.h"

#include "core/arithmetic.h"
#include "core/tensor.h"
#include "engine/tuning_key.h"

CLP_ASSERT_FAMILY_FITS(CLP_ROI_BUFFERS);

static int64_t step_of(const clpool_tensor *tensor, int axis) {
    return axis < tensor->rank && tensor->shape[axis] > 1 ? tensor->strides[axis] : 0;
}

static clp_roi_view view_of(const clpool_tensor *tensor) {
    if (!tensor)
        return (clp_roi_view){.type = TYPE_NONE};
    if (clpool_tensor_elements(tensor) == 0)
        return (clp_roi_view){.type = tensor->dtype};
    return (clp_roi_view){tensor->offset,     step_of(tensor, 0), step_of(tensor, 1),
                          step_of(tensor, 2), step_of(tensor, 3), tensor->dtype};
}

/* Bins do not overlap, so only the few cells at their borders have a tap in two. */
static clp_roi_axis axis_of(const clp_call *call, int mode, int axis) {
    int64_t cells = call->tensors[CLP_ROI_FULL]->shape[2 + axis], bins = call->attrs->output[axis];
    int64_t taps = cells + 4 * bins + 32, ratio = call->attrs->sampling_ratio;
    return (clp_roi_axis){cells, bins,
                          mode != ROI_ALIGN ? 0
                          : ratio           ? clp_min(taps, 2 * ratio * bins)
                                            : taps};
}

static clpool_status pose(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner) {
    const clpool_tensor *const *t = call->tensors;
    const clpool_tensor *full = t[CLP_ROI_FULL], *pooled = t[CLP_ROI_POOLED];
    const clpool_tensor *result = geometry->is_backward ? full : pooled;
    if (clpool_tensor_elements(result) == 0)
        return clp_plan_step(planner, NULL);
    clp_roi_view out = view_of(result);
    clp_problem problem = {
        *geometry, full->dtype, !setup.wide,
        .arguments = {view_of(full), view_of(pooled), view_of(t[CLP_ROI_INDICES]),
                      view_of(t[CLP_ROI_BOXES]), view_of(t[CLP_ROI_BATCH_INDICES]),
                      axis_of(call, geometry->mode, 0), axis_of(call, geometry->mode, 1),
                      full->shape[0], full->shape[1], pooled->shape[0],
                      .sampling_ratio = (int)call->attrs->sampling_ratio,
                      .aligned = (int)call->attrs->aligned, .accumulate = setup.accumulate,
                      .channels_inner = out.c && (!out.w || clp_abs(out.c) < clp_abs(out.w))}};
    char description[512];
    snprintf(description, sizeof description, "%s %s, regions %s", clpool_dtype_name(full->dtype),
             clp_shape_text(4, full->shape).text, clp_shape_text(4, pooled->shape).text);
    clp_step step = {.variants = clp_roi_variants_of(call->op),
                     .plan = {.problem = &problem, .buffers[CLP_ROI_TENSORS] = CLP_SCRATCH_BUFFER},
                     .description = description,
                     .unsupported =
                         geometry->mode == ROI_ALIGN_MAX ? "it takes the samples' maximum" : NULL,
                     .trivial = !clpool_tensor_elements(full) || !clpool_tensor_elements(pooled)};
    for (int i = 0; i < CLP_ROI_TENSORS; i++) {
        int64_t elements = t[i] ? clpool_tensor_elements(t[i]) : 0;
        step.plan.buffers[i] = elements ? i : CLP_NO_BUFFER;
        problem.small_offsets &=
            !elements || clp_max(elements, clp_tensor_span(t[i]).end) < 1 << 30;
        if (i <= CLP_ROI_POOLED)
            step.plan.bytes += elements * (int64_t)clpool_dtype_size(full->dtype);
    }
    return clp_plan_step(planner, &step);
}

/* The boxes are the batch, since their number changes from step to step. */
static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry) {
    const clpool_tensor *const *t = call->tensors;
    clp_append(key, "%s", call->op->name);
    for (size_t i = 0; i <= CLP_ROI_INDICES; i++)
        if (i < CLP_ROI_INDICES || t[i])
            clp_write_tensor_key(key, clp_roi_family.args[i], t[i], true);
    if (geometry->mode <= ROI_ALIGN_MAX)
        clp_append(key, " sampling_ratio=%d%s", (int)call->attrs->sampling_ratio,
                   geometry->mode == ROI_ALIGN_MAX ? " maximum" : "");
    return t[CLP_ROI_POOLED]->shape[0];
}

const clp_family clp_roi_family = {
    .args = {"x", "y", "indices", "boxes", "batch_indices"},
    .attrs_size = sizeof(clp_attrs),
    .layout = CLP_LAYOUT(CLP_ROI_BUFFERS),
    .scalars = CLP_MEMBER(scalars),
    .sample_scalars = &clp_roi_sample_scalars,
    .op_at = clp_roi_op_at,
    .variants_of = clp_roi_variants_of,
    .check = clp_check_roi,
    .pose = pose,
    .write_key = write_key,
    .shrink = clp_shrink_roi,
    .draw = clp_draw_roi,
    .pose_known = clp_pose_known_roi,
    .known = clp_known_roi,
};
