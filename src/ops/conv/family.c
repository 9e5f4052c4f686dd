/* What the engine asks of convolution: a call's one step, and its key in the tuning file. */
#include <string.h>

#include "core/tensor.h"
#include "engine/tuning_key.h"
#include "ops/conv/problem.h"

CLP_ASSERT_FAMILY_FITS(CLP_CONV_BUFFERS);

/* Under this many terms a launch costs more than the work, so no new program is worth it. */
enum {
    FEW_TERMS = 1 << 15
};

static double count_terms(const clp_conv_arguments *a) {
    return (double)clp_conv_pixels(a) * (double)clp_conv_weight_count(a) * (a->d.input > 0) *
           (a->h.input > 0) * (a->w.input > 0);
}

static clpool_status pose(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner) {
    clp_problem problem = clp_pose_conv(call, geometry->axes, setup);
    double terms = count_terms(&problem.arguments);
    char description[512] = "";
    clp_step step = {.variants = clp_conv_variants_of(call->op),
                     .plan = {.problem = &problem,
                              .buffers[CLP_CONV_WORKSPACE] = CLP_SCRATCH_BUFFER,
                              .scratch.in_workspace = true},
                     .description = description,
                     .not_preferred = terms < FEW_TERMS ? "the layer is small" : NULL,
                     .trivial = terms == 0};
    if (clp_conv_weight_count(&problem.arguments) > (int64_t)1 << 40)
        step.unsupported = "there are more than 2^40 weights";
    for (int buffer = 0; buffer < CLP_CONV_WORKSPACE; buffer++) {
        clp_conv_role role = clp_conv_role_of(problem.direction, buffer);
        bool used = call->tensors[role] && clp_tensor_span(call->tensors[role]).end;
        step.plan.buffers[buffer] = used ? (int)role : CLP_NO_BUFFER;
    }
    for (size_t role = 0; role < CLP_CONV_ROLES; role++) {
        const clpool_tensor *tensor = call->tensors[role];
        if (!tensor)
            continue;
        size_t used = strlen(description);
        snprintf(description + used, sizeof description - used, "%s%s %s %s", used ? ", " : "",
                 clp_arg_name(call->op, role), clpool_dtype_name(tensor->dtype),
                 clp_shape_text(tensor->rank, tensor->shape).text);
        step.plan.bytes +=
            clpool_tensor_elements(tensor) * (int64_t)clpool_dtype_size(tensor->dtype);
    }
    return clp_plan_step(planner, &step);
}

/* A double backward's passes have the keys of the operations that they equal. A bias changes too
 * little to count, unless it is the result. */
static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry) {
    clp_conv_direction direction = clp_direction_of(call->op);
    const clpool_tensor *y = call->tensors[CLP_CONV_Y];
    int rank = call->attrs->window.rank;
    bool batched = y->rank == rank + 2, for_bias = direction == CLP_CONV_BIAS;
    clp_append(key, "%s", clp_conv_op_at(direction)->name);
    for (size_t role = 0; role < (for_bias ? CLP_CONV_ROLES : CLP_CONV_B); role++)
        if (call->tensors[role])
            clp_write_tensor_key(key, clp_conv_family.args[role], call->tensors[role],
                                 batched && role < CLP_CONV_W);
    if (!for_bias)
        clp_write_window_key(key, rank, geometry->axes);
    return batched ? y->shape[0] : 1;
}

const clp_family clp_conv_family = {
    .args = {"x", "y", "w", "bias", "residual"},
    .attrs_size = sizeof(clp_attrs),
    .layout = CLP_LAYOUT(CLP_CONV_BUFFERS),
    .epilogue = CLP_MEMBER(epilogue),
    .op_at = clp_conv_op_at,
    .variants_of = clp_conv_variants_of,
    .check = clp_check_conv,
    .pose = pose,
    .write_key = write_key,
    .shrink = clp_shrink_conv,
    .pose_known = clp_pose_known_conv,
    .known = clp_known_conv,
};
