/* What the loops' programs are proved on. Equal lengths stay equal, so shapes still fit. */
#include "core/arithmetic.h"
#include "core/elements.h"
#include "ops/loop/problem.h"

/* Between 0 and 1, and so fit for any rate or chance: 3/4, 1/4, 1/2, 1/8, 3/8 and 5/8. */
const clp_scalars clp_loop_sample_scalars = {{{0x3fe8000000000000, 0.75F, 0},
                                              {0x3fd0000000000000, 0.25F, 0},
                                              {0x3fe0000000000000, 0.5F, 0},
                                              {0x3fc0000000000000, 0.125F, 0},
                                              {0x3fd8000000000000, 0.375F, 0},
                                              {0x3fe4000000000000, 0.625F, 0}},
                                             {2, 3, 5, 7}};

typedef struct shortening {
    int64_t inner, least_inner, most_outer, groups, channels;
} shortening;

static int64_t shortened(const shortening *s, int64_t length) {
    if (s->groups > 1 && length == s->channels && length != s->groups)
        return shortened(s, s->groups) * clp_shorten(length / s->groups, s->least_inner, 16);
    return length == s->inner ? clp_shorten(length, s->least_inner, 16)
                              : clp_min(length, s->most_outer);
}

static void shorten_all(clp_sample *sample, shortening s) {
    s.groups = sample->attrs->groups;
    s.channels = sample->tensors->shape[1];
    for (clpool_tensor *t = sample->tensors; t < sample->tensors + CLP_LIST; t++)
        for (int axis = 0; axis < t->rank; axis++)
            t->shape[axis] = shortened(&s, t->shape[axis]);
    sample->attrs->groups = shortened(&s, s.groups);
}

void clp_shrink_loops(clp_sample *sample, const clp_geometry *geometry, clp_scale scale) {
    (void)geometry;
    const clpool_tensor *largest = sample->tensors;
    for (const clpool_tensor *t = sample->tensors; t < sample->tensors + CLP_LIST; t++)
        largest = clpool_tensor_elements(t) > clpool_tensor_elements(largest) ? t : largest;
    int order[CLPOOL_MAX_RANK], place = largest->rank - 1;
    clp_axes_by_stride(largest, order);
    while (place > 0 && largest->shape[order[place]] == 1)
        place--;
    int64_t inner = place < 0 ? 1 : largest->shape[order[place]];
    shorten_all(sample, (shortening){inner, 33 * scale.inner, .most_outer = 3 * scale.outer});
}

void clp_pose_known_loops(clp_sample *sample) {
    shorten_all(sample, (shortening){.inner = -1, .least_inner = 2, .most_outer = 4});
}

/* Eighths, or small integers, and never 0 but in bool. Every type holds them. */
bool clp_draw_loops(const clp_call *call, const clp_geometry *geometry, size_t number,
                    double *values) {
    (void)geometry;
    const clp_loop_op *op = (const clp_loop_op *)call->op;
    clpool_dtype dtype = call->tensors[number]->dtype;
    clp_loops loops;
    bool is_float = clp_is_float(dtype);
    bool indexes = op->indexing & CLP_ARG(number) && !is_float &&
                   clp_describe_loops(call, NULL, &loops) == CLPOOL_OK;
    bool positive = op->positive & CLP_ARG(number) || clp_is_unsigned(dtype);
    for (int64_t i = 0, count = clpool_tensor_elements(call->tensors[number]); i < count; i++) {
        uint64_t bits = clp_random_bits(number, i);
        double size = is_float ? (double)(1 + bits % 28) / 8 : (double)(1 + bits % 9);
        values[i] =
            dtype == CLPOOL_BOOL ? (double)(bits & 1)
            : indexes ? (double)(bits % (uint64_t)clp_max(clp_min(loops.index_bound, INT8_MAX), 1))
            : positive || bits >> 63 ? size
                                     : -size;
    }
    return true;
}
