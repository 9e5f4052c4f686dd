#include "engine/sample.h"

#include "core/arithmetic.h"
#include "core/tensor.h"
#include "runtime/driver.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64, /* elements: more than any kernel's vector */
    LEAST_LIST = 2  /* a known answer may have this many, whatever its call has */
};

clpool_status clp_copy_call(const clp_call *call, clp_sample *sample) {
    *sample = (clp_sample){*call, malloc(CLP_ATTRS_BYTES),
                           calloc(clp_tensor_count(call) + LEAST_LIST, sizeof(clpool_tensor))};
    if (!sample->attrs || !sample->tensors)
        return CLP_OUT_OF_HOST_MEMORY();
    sample->call.attrs = memcpy(sample->attrs, call->attrs, call->op->family->attrs_size);
    sample->call.list = sample->tensors + CLP_LIST;
    for (size_t i = 0; i < clp_tensor_count(call); i++) {
        if (!clp_tensor_at(call, i))
            continue;
        sample->tensors[i] = *clp_tensor_at(call, i);
        if (i < CLP_LIST)
            sample->call.tensors[i] = &sample->tensors[i];
    }
    return CLPOOL_OK;
}

void clp_close_sample(clp_sample *sample) {
    free(sample->attrs);
    free(sample->tensors);
}

/* The least number from `least` on that is aligned as `like` is. */
static int64_t aligned_like(int64_t like, int64_t least) {
    return least + ((like - least) % ALIGNMENT + ALIGNMENT) % ALIGNMENT;
}

static void lay_out_like(const clpool_tensor *model, clpool_tensor *tensor) {
    int order[CLPOOL_MAX_RANK] = {0};
    clp_axes_by_stride(model, order);
    int64_t extent = 1, model_extent = 1, before_first = 0;
    for (int i = model->rank - 1; i >= 0; i--) {
        int axis = order[i];
        int64_t given = clp_abs(model->strides[axis]);
        if (model->shape[axis] <= 1 || given == 0)
            continue;
        int64_t stride = given == model_extent ? extent : aligned_like(given, extent + 1);
        tensor->strides[axis] = model->strides[axis] < 0 ? -stride : stride;
        before_first += model->strides[axis] < 0 ? stride * (tensor->shape[axis] - 1) : 0;
        extent = stride * tensor->shape[axis];
        model_extent = given * model->shape[axis];
    }
    tensor->offset = aligned_like(model->offset, before_first);
}

bool clp_shrink_sample(clp_sample *sample, const clp_call *call, const clp_geometry *geometry,
                       clp_scale scale) {
    call->op->family->shrink(sample, geometry, scale);
    bool cut = false;
    for (size_t i = 0; i < clp_tensor_count(call); i++) {
        const clpool_tensor *model = clp_tensor_at(call, i);
        cut |= model && memcmp(model->shape, sample->tensors[i].shape, sizeof model->shape) != 0;
        if (clp_is_among(call, i, call->op->inputs | call->op->outputs) &&
            clpool_tensor_elements(model) > 0)
            lay_out_like(model, &sample->tensors[i]);
    }
    return cut;
}

void clp_pose_known_sample(clp_sample *sample) {
    sample->call.op->family->pose_known(sample);
    for (size_t i = 0; i < clp_tensor_count(&sample->call); i++) {
        clpool_tensor *t = &sample->tensors[i];
        if (clp_tensor_at(&sample->call, i))
            *t = clpool_tensor_dense(NULL, t->dtype, CLPOOL_CHANNELS_FIRST, t->rank, t->shape);
    }
}
