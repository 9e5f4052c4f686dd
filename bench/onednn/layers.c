#if BENCH_HAS_ONEDNN
#include "primitive.h"

#include <stdlib.h>

static const float eps = 1e-5F;

/* `hint` is a forward pass's plan, which is the one to run unless `backward` has been asked for. */
static onednn *open_either(dnnl_primitive_desc_t hint, dnnl_primitive_desc_t backward, bool planned,
                           const operand *operands, int count) {
    if (backward || !planned)
        dnnl_primitive_desc_destroy(hint);
    return planned ? open_primitive(backward ? backward : hint, operands, count, NULL) : NULL;
}

#define OPERANDS(...)                                                                              \
    (const operand[]){__VA_ARGS__}, sizeof((operand[]){__VA_ARGS__}) / sizeof(operand)
#define AT(number, argument)                                                                       \
    { &t[number], 1, DNNL_ARG_##argument }

onednn *open_onednn_batch_norm(const ref_tensor *t, bool backward) {
    if (t->view.dtype != CLPOOL_FLOAT32)
        return NULL;
    unsigned flags = dnnl_use_scale | dnnl_use_shift;
    dnnl_memory_desc_t x = describe(&t->view, 1, dnnl_format_tag_undef);
    dnnl_primitive_desc_t hint = NULL, plan = NULL;
    bool planned =
        PLANNED(dnnl_batch_normalization_forward_primitive_desc_create, &hint, shared_engine(),
                dnnl_forward_training, x, x, eps, flags, shared_settings()) &&
        (!backward ||
         PLANNED(dnnl_batch_normalization_backward_primitive_desc_create, &plan, shared_engine(),
                 dnnl_backward, x, x, x, eps, flags, hint, shared_settings()));
    dnnl_memory_desc_destroy(x);
    if (!backward)
        return open_either(hint, plan, planned,
                           OPERANDS(AT(3, DST), AT(0, SRC), AT(1, SCALE), AT(2, SHIFT), AT(4, MEAN),
                                    AT(5, VARIANCE)));
    ref_tensor variance = {t[3].view, must_allocate((size_t)clpool_tensor_bytes(&t[3].view))};
    for (int64_t c = 0; c < t->view.shape[1]; c++) {
        double rstd = ref_get(&t[3], c).real;
        ref_set(&variance, c, ref_real(1 / (rstd * rstd) - eps));
    }
    onednn *peer = open_either(hint, plan, planned,
                               OPERANDS(AT(5, DIFF_SRC), AT(0, SRC), AT(1, SCALE), AT(2, MEAN),
                                        {&variance, 1, DNNL_ARG_VARIANCE}, AT(4, DIFF_DST),
                                        AT(6, DIFF_SCALE), AT(7, DIFF_SHIFT)));
    free(variance.data);
    return peer;
}

onednn *open_onednn_softmax(const ref_tensor *t, bool is_log, bool backward) {
    dnnl_alg_kind_t algorithm = is_log ? dnnl_softmax_log : dnnl_softmax_accurate;
    dnnl_memory_desc_t x = describe(&t->view, 1, dnnl_format_tag_undef);
    dnnl_primitive_desc_t hint = NULL, plan = NULL;
    bool planned =
        PLANNED(dnnl_softmax_forward_primitive_desc_create, &hint, shared_engine(),
                dnnl_forward_training, algorithm, x, x, 1, shared_settings()) &&
        (!backward || PLANNED(dnnl_softmax_backward_primitive_desc_create, &plan, shared_engine(),
                              algorithm, x, x, x, 1, hint, shared_settings()));
    dnnl_memory_desc_destroy(x);
    return backward ? open_either(hint, plan, planned,
                                  OPERANDS(AT(2, DIFF_SRC), AT(0, DST), AT(1, DIFF_DST)))
                    : open_either(hint, plan, planned, OPERANDS(AT(1, DST), AT(0, SRC)));
}

onednn *open_onednn_resize(const ref_tensor *t, bool is_linear, bool backward) {
    dnnl_alg_kind_t algorithm = is_linear ? dnnl_resampling_linear : dnnl_resampling_nearest;
    dnnl_memory_desc_t x = describe(&t[0].view, 1, dnnl_format_tag_undef),
                       y = describe(&t[1].view, 1, dnnl_format_tag_undef);
    dnnl_primitive_desc_t hint = NULL, plan = NULL;
    bool planned =
        PLANNED(dnnl_resampling_forward_primitive_desc_create, &hint, shared_engine(),
                dnnl_forward_training, algorithm, NULL, x, y, shared_settings()) &&
        (!backward || PLANNED(dnnl_resampling_backward_primitive_desc_create, &plan,
                              shared_engine(), algorithm, NULL, x, y, hint, shared_settings()));
    dnnl_memory_desc_destroy(x);
    dnnl_memory_desc_destroy(y);
    return backward ? open_either(hint, plan, planned, OPERANDS(AT(0, DIFF_SRC), AT(1, DIFF_DST)))
                    : open_either(hint, plan, planned, OPERANDS(AT(1, DST), AT(0, SRC)));
}

static ref_tensor transposed(ref_tensor t) {
    clpool_tensor was = t.view;
    for (int axis = 1; axis <= 2; axis++)
        t.view.shape[axis] = was.shape[3 - axis], t.view.strides[axis] = was.strides[3 - axis];
    return t;
}

onednn *open_onednn_matmul(const ref_tensor *given) {
    /* It is quick only if the result's rows are contiguous. */
    const ref_tensor turned[] = {transposed(given[1]),
                                 transposed(given[0]), [3] = transposed(given[3])};
    const ref_tensor *t = given[3].view.strides[2] == 1 ? given : turned;
    dnnl_memory_desc_t described[4] = {NULL};
    for (int i = 0; i < 4; i += 1 + (i == 1))
        described[i] = describe(&t[i].view, 1, dnnl_format_tag_undef);
    dnnl_primitive_desc_t plan = NULL;
    bool planned = PLANNED(dnnl_matmul_primitive_desc_create, &plan, shared_engine(), described[0],
                           described[1], NULL, described[3], shared_settings());
    for (int i = 0; i < 4; i++)
        dnnl_memory_desc_destroy(described[i]);
    return open_either(plan, NULL, planned, OPERANDS(AT(3, DST), AT(0, SRC), AT(1, WEIGHTS)));
}
#endif
