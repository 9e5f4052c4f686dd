/* What the engine asks of split and concat: a call's steps, its tuning key, and samples. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "engine/tuning_key.h"
#include "ops/split/problem.h"

CLP_ASSERT_FAMILY_FITS(1 + CLP_SPLIT_PIECES);

static clpool_status pose(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner) {
    const clpool_tensor *whole = call->tensors[CLP_WHOLE];
    char description[512];
    snprintf(description, sizeof description, "%s %s, %zu parts on axis %d",
             clpool_dtype_name(whole->dtype), clp_shape_text(whole->rank, whole->shape).text,
             call->list_count, call->attrs->axis);
    clp_split_cursor cursor = {0};
    for (clp_problem problem; clp_pose_split(call, geometry->axis, setup, &cursor, &problem);) {
        clp_step step = {
            .variants = clp_split_variants_of(call->op),
            .plan = {.problem = &problem, .buffers = {CLP_WHOLE}, .bytes = problem.bytes},
            .description = description};
        for (int k = 0; k < CLP_SPLIT_PIECES; k++)
            step.plan.buffers[1 + k] = k < problem.arguments.count && problem.parts[k] != CLP_ZEROS
                                           ? CLP_LIST + problem.parts[k]
                                           : CLP_NO_BUFFER;
        CLP_TRY(clp_plan_step(planner, &step));
    }
    return CLPOOL_OK;
}

static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry) {
    const clpool_tensor *whole = call->tensors[CLP_WHOLE];
    bool batched = geometry->axis != 0;
    clp_append(key, "%s axis=%d", call->op->name, geometry->axis);
    clp_write_tensor_key(key, clp_arg_name(call->op, CLP_WHOLE), whole, batched);
    for (size_t i = 0; i < call->list_count; i++)
        if (clp_is_dropped(call, i))
            clp_append(key, " dropped=%lld", (long long)call->list[i].shape[geometry->axis]);
        else
            clp_write_tensor_key(key, "part", &call->list[i], batched);
    return batched ? whole->shape[0] : 1;
}

/* An axis along which some tensor is contiguous keeps a few tiles, and any other a few rows. */
static void shrink(clp_sample *sample, const clp_geometry *geometry, clp_scale scale) {
    clpool_tensor *whole = &sample->tensors[CLP_WHOLE], *parts = sample->tensors + CLP_LIST;
    size_t count = sample->call.list_count;
    for (int axis = 0; axis < whole->rank; axis++) {
        bool inner = whole->strides[axis] == 1;
        for (size_t i = 0; i < count; i++)
            inner |= parts[i].strides[axis] == 1;
        whole->shape[axis] = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t *length = &parts[i].shape[axis];
            *length = inner ? clp_shorten(*length, 130 * scale.inner, 64)
                            : clp_shorten(*length, 9 * scale.outer, 4);
            whole->shape[axis] = *length + (axis == geometry->axis ? whole->shape[axis] : 0);
        }
    }
}

/* The known answer: rows of three, which count up, cut after their first column. */
static void pose_known(clp_sample *sample) {
    clpool_tensor *t = sample->tensors;
    t[CLP_WHOLE] = (clpool_tensor){.dtype = t[CLP_WHOLE].dtype, .rank = 2, .shape = {331, 3}};
    for (int i = 0; i < 2; i++) {
        t[CLP_LIST + i] = t[CLP_WHOLE];
        t[CLP_LIST + i].shape[1] = 1 + i;
    }
    sample->attrs->axis = 1;
    sample->call.list_count = 2;
    sample->call.unused = NULL;
}

static double known(const clp_call *call, size_t number, int64_t element) {
    (void)call;
    if (number != CLP_WHOLE)
        element = number == CLP_LIST ? 3 * element : element / 2 * 3 + 1 + element % 2;
    return (double)(element % 101);
}

const clp_family clp_split_family = {
    .attrs_size = sizeof(clp_attrs),
    .layout = CLP_LAYOUT(1 + CLP_SPLIT_PIECES),
    .op_at = clp_split_op_at,
    .variants_of = clp_split_variants_of,
    .check = clp_check_split,
    .pose = pose,
    .write_key = write_key,
    .shrink = shrink,
    .pose_known = pose_known,
    .known = known,
};
