#include "support/contents.h"

#include "support/random.h"

#include <float.h>
#include <math.h>

/* Large enough to absorb its neighbours in a sum, but not to overflow the accumulator. */
static double huge_value(clpool_dtype dtype) {
    return dtype == CLPOOL_FLOAT16 ? 65504 : 1e30;
}

static double smooth_value(random_source *source) {
    double magnitude = random_real(source, 0.125, 4);
    return one_in(source, 2) ? magnitude : -magnitude;
}

/* Each row: the largest value, the one after 1, the smallest normal one, two denormals, and 0. */
static double extreme_value(random_source *source, clpool_dtype dtype) {
    static const double extremes[][6] = {
        [CLPOOL_FLOAT32] = {FLT_MAX, 1 + FLT_EPSILON, FLT_MIN, 0x1p-133, FLT_TRUE_MIN},
        [CLPOOL_FLOAT64] = {DBL_MAX, 1 + DBL_EPSILON, DBL_MIN, 0x1p-1030, DBL_TRUE_MIN},
        [CLPOOL_FLOAT16] = {65504, 1 + 0x1p-10, 0x1p-14, 0x1p-20, 0x1p-24},
        [CLPOOL_BFLOAT16] = {0x1.fep127, 1 + 0x1p-7, FLT_MIN, 0x1p-130, 0x1p-133},
    };
    double magnitude = one_in(source, 4) ? 1 : PICK(source, extremes[dtype]);
    return one_in(source, 4) ? magnitude : -magnitude;
}

static double draw_real(random_source *source, value_kind kind, clpool_dtype dtype, bool summed) {
    const double ties[] = {-1, -0.0, 0.0, -0.0, 0.0, 1};
    const double specials[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0, huge_value(dtype)};
    const double lowest[] = {-INFINITY, -INFINITY, -INFINITY, NAN};
    switch (kind) {
    case VALUES_POSITIVE:
        return fabs(smooth_value(source));
    case VALUES_NEGATIVE:
        return -fabs(smooth_value(source));
    case VALUES_SMALL_INTEGERS:
        return (double)random_between(source, -9, 9);
    case VALUES_TIES:
        return PICK(source, ties);
    case VALUES_RARE_SPECIALS:
        return one_in(source, 60) ? PICK(source, specials) : smooth_value(source);
    case VALUES_MANY_SPECIALS:
        return one_in(source, 4) ? PICK(source, specials) : smooth_value(source);
    case VALUES_LOWEST:
        return one_in(source, 12) ? smooth_value(source) : PICK(source, lowest);
    case VALUES_MASKED:
        return one_in(source, 200) ? smooth_value(source) : -INFINITY;
    case VALUES_EXTREMES:
        /* Whether a sum of the very largest values overflows depends on its order. */
        return summed ? smooth_value(source) / 4 * huge_value(dtype) : extreme_value(source, dtype);
    default:
        return smooth_value(source);
    }
}

static int64_t draw_integer(random_source *source, value_kind kind, clpool_dtype dtype) {
    int64_t lowest = ref_lowest(dtype).integer;
    int64_t highest = ref_highest(dtype).integer;
    int64_t step = random_between(source, 0, 2);
    switch (kind) {
    case VALUES_SMALL_INTEGERS:
        return random_between(source, lowest ? -9 : 0, 9);
    case VALUES_TIES:
        return step;
    case VALUES_NEGATIVE:
        return lowest / 256 + random_between(source, -9, 9) - 10;
    case VALUES_LOWEST:
    case VALUES_MASKED:
        return one_in(source, 12) ? lowest + step : lowest;
    case VALUES_EXTREMES:
        return one_in(source, 2) ? lowest + step : highest - step;
    default:
        /* Storing wraps these into narrow types. Sums of int64 pass 2^53 and do not overflow. */
        return random_between(source, -((int64_t)1 << 54), (int64_t)1 << 54);
    }
}

/* Whether the operation only compares or moves this tensor's values. */
static bool is_only_moved(const test_case *test, ref_role role) {
    bool compared = role == REF_X && ref_signature_of(test->operation)->family == REF_FAMILY_MAX;
    return compared || test->operation == REF_MAX_UNPOOL;
}

static void fill_values(const test_case *test, const ref_tensor *tensor, ref_role role) {
    random_source source = random_from(test->seed, 100 + role);
    clpool_dtype dtype = tensor->view.dtype;
    bool summed = !is_only_moved(test, role);
    /* Special gradients would hide which cell a special x sends them to. */
    bool has_x = ref_signature_of(test->operation)->inputs & REF_BIT(REF_X);
    value_kind kind = has_x && role != REF_X && test->values > VALUES_SMALL_INTEGERS ? VALUES_SMOOTH
                                                                                     : test->values;
    int64_t count = ref_element_count(&tensor->view);
    for (int64_t i = 0; i < count; i++)
        ref_set(tensor, i,
                ref_is_float(dtype) ? ref_real(draw_real(&source, kind, dtype, summed))
                                    : ref_integer(draw_integer(&source, kind, dtype)));
}

static int64_t cell_in_window(random_source *source, const ref_geometry *geometry, int64_t output) {
    int64_t cell = REF_NO_CELL;
    for (int tries = 0; tries < 8 && cell == REF_NO_CELL; tries++)
        cell = ref_cell_at(geometry, output, random_between(source, 0, geometry->slots - 1));
    return cell;
}

/* Just outside the plane, or a right index plus a power of two that a narrow type would drop. */
static int64_t wild_index(random_source *source, const ref_indexing *indexing, int64_t right) {
    const ref_geometry *geometry = indexing->geometry;
    int64_t slot = random_between(source, 0, geometry->slots);
    const int64_t wild[] = {
        slot,
        geometry->slots,
        -1,
        -2,
        right + 1,
        right - geometry->cells,
        right + geometry->cells,
        ref_encode_index(indexing, 0, 0) - 1,
        ref_encode_index(indexing, 0, geometry->cells - 1) + 1,
        right + 0x100,
        right + 0x10000,
        right + 0x100000000,
        right - 0x100000000,
        ref_lowest(indexing->dtype).integer,
        ref_highest(indexing->dtype).integer - 1,
    };
    return PICK(source, wild);
}

static int64_t draw_index(random_source *source, index_kind kind, const ref_indexing *indexing,
                          int64_t output) {
    const ref_geometry *geometry = indexing->geometry;
    int64_t last = geometry->cells - 1;
    if (one_in(source, 16))
        return ref_none_index(indexing);
    int64_t cell = cell_in_window(source, geometry, output);
    if (indexing->format != CLPOOL_INDEX_WINDOW && kind == INDICES_IN_PLANE)
        cell = random_between(source, 0, last);
    if (indexing->format != CLPOOL_INDEX_WINDOW && kind == INDICES_DUPLICATED)
        cell = last * random_between(source, 0, 2) / 2;
    int64_t index = ref_encode_index(indexing, output, cell);
    return kind == INDICES_WILD && one_in(source, 6) ? wild_index(source, indexing, index) : index;
}

static void fill_indices(const test_case *test, const ref_call *call) {
    random_source source = random_from(test->seed, 100 + REF_INDICES);
    const ref_tensor *tensor = &call->tensors[REF_INDICES];
    ref_geometry geometry = ref_geometry_of(call);
    int64_t count = ref_element_count(&tensor->view);
    for (int64_t i = 0; i < count; i++) {
        ref_indexing indexing = ref_indexing_of(call, &geometry, REF_INDICES, i / geometry.outputs);
        int64_t index = draw_index(&source, test->indices, &indexing, i % geometry.outputs);
        ref_set(tensor, i, ref_integer(index));
    }
}

/* Halves and quarters put windows right on the edge between two cells. */
static void fill_samples(const test_case *test, const ref_tensor *tensor) {
    random_source source = random_from(test->seed, 100 + REF_SAMPLES);
    for (int64_t i = 0; i < ref_element_count(&tensor->view); i++)
        ref_set(tensor, i,
                ref_real(one_in(&source, 4) ? (double)random_between(&source, 0, 3) / 4
                                            : random_real(&source, 0, 0.996)));
}

static void fill_given(const ref_tensor *tensor, const double *given) {
    bool is_float = ref_is_float(tensor->view.dtype);
    for (int64_t i = 0; i < ref_element_count(&tensor->view); i++)
        ref_set(tensor, i, is_float ? ref_real(given[i]) : ref_integer((int64_t)given[i]));
}

static void pool_x_into_y(const ref_call *call) {
    bool is_lp = ref_signature_of(call->operation)->family == REF_FAMILY_LP;
    ref_call forward = {
        .operation = is_lp ? REF_LP_POOL : REF_MAX_POOL, .window = call->window, .p = call->p};
    forward.tensors[REF_X] = call->tensors[REF_X];
    forward.tensors[REF_Y] = call->tensors[REF_Y];
    ref_compute(&forward);
}

void fill_tensors(const test_case *test, const ref_call *call) {
    const ref_signature *signature = ref_signature_of(test->operation);
    unsigned filled = signature->inputs | (test->accumulate ? signature->outputs : 0);
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        if (!(filled & case_roles(test) & REF_BIT(role)))
            continue;
        if (test->given[role])
            fill_given(&call->tensors[role], test->given[role]);
        else if (role == REF_INDICES)
            fill_indices(test, call);
        else if (role == REF_SAMPLES)
            fill_samples(test, &call->tensors[role]);
        else if (role == REF_Y && signature->inputs & REF_BIT(REF_X))
            pool_x_into_y(call);
        else
            fill_values(test, &call->tensors[role], role);
    }
}
