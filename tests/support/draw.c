#include "support/draw.h"

#define DRAW_ENUM(source, last) ((int)random_between(source, 0, last))

/* Fractional windows are also for the calls that go by indices. */
static void draw_window(random_source *source, ref_operation operation, clpool_window *window) {
    static const int largest_size[] = {0, 9, 5, 3};
    static const clpool_placement placements[] = {CLPOOL_SLIDING,  CLPOOL_SLIDING, CLPOOL_SLIDING,
                                                  CLPOOL_SLIDING,  CLPOOL_SLIDING, CLPOOL_ADAPTIVE,
                                                  CLPOOL_ADAPTIVE, CLPOOL_GLOBAL};
    window->rank = (int)random_between(source, 1, CLPOOL_MAX_WINDOW_RANK);
    window->placement = PICK(source, placements);
    if (operation == REF_FRACTIONAL_MAX_POOL ||
        (ref_signature_of(operation)->inputs & REF_BIT(REF_INDICES) && one_in(source, 8))) {
        window->placement = CLPOOL_FRACTIONAL;
        for (int a = 0; a < window->rank; a++)
            window->size[a] = random_between(source, 1, largest_size[window->rank]);
    }
    window->nan_rule = DRAW_ENUM(source, CLPOOL_NAN_FIRST_CELL);
    window->default_stride = DRAW_ENUM(source, CLPOOL_STRIDE_ONE);
    for (int a = 0; a < window->rank && window->placement == CLPOOL_SLIDING; a++) {
        window->size[a] = random_between(source, 1, largest_size[window->rank]);
        window->stride[a] = random_between(source, 0, window->size[a] + 1);
        window->dilation[a] = random_between(source, 0, one_in(source, 3) ? 4 : 1);
    }
}

static void draw_padding(random_source *source, clpool_window *window) {
    window->rounding = DRAW_ENUM(source, CLPOOL_ROUND_UP);
    window->ceil_rule = DRAW_ENUM(source, CLPOOL_CEIL_AT_LEAST_ONE);
    if (one_in(source, 4))
        window->padding = DRAW_ENUM(source, CLPOOL_PAD_SAME_LOWER);
    if (window->padding != CLPOOL_PAD_EXPLICIT || one_in(source, 4))
        return;
    bool usual = one_in(source, 2);
    for (int a = 0; a < window->rank; a++) {
        int64_t most = usual ? window->size[a] / 2 : window->size[a] + 2;
        window->pad_low[a] = random_between(source, 0, most);
        window->pad_high[a] = usual ? window->pad_low[a] : random_between(source, 0, most);
    }
}

/* Less than a stride from the default size. Same padding is left out, since the padding of a size
 * that pools to another is open. */
static void draw_unpooled_size(random_source *source, test_case *test) {
    ref_geometry geometry = case_geometry(test);
    if (test->window.padding > CLPOOL_PAD_VALID || geometry.outputs == 0)
        return;
    for (int a = 0; a < test->window.rank; a++) {
        int64_t play = geometry.axes[a].stride - 1;
        int64_t size = ref_default_unpooled(&geometry, a) + random_between(source, -play, play);
        test->pooled[a] = geometry.axes[a].output;
        if (size > 0)
            test->full[a] = size;
    }
}

void draw_placement(random_source *source, test_case *test) {
    clpool_window *window = &test->window;
    for (int a = 0; a < window->rank && window->placement == CLPOOL_ADAPTIVE; a++) {
        int64_t most = one_in(source, 4) ? test->full[a] + 3 : 7;
        window->adaptive_output[a] = random_between(source, 0, most);
    }
    for (int a = 0; a < window->rank && window->placement == CLPOOL_FRACTIONAL; a++) {
        window->adaptive_output[a] =
            random_between(source, one_in(source, 4) ? 1 : (test->full[a] + 1) / 2, test->full[a]);
        test->full[a] += window->size[a] - 1;
    }
    if (window->placement != CLPOOL_SLIDING)
        return;
    draw_padding(source, window);
    window->empty_rule = one_in(source, 8) ? CLPOOL_EMPTY_ALLOW : CLPOOL_EMPTY_REFUSE;
    for (int a = 0; a < window->rank && window->empty_rule == CLPOOL_EMPTY_REFUSE; a++)
        while (case_geometry(test).axes[a].output == 0)
            test->full[a] += random_between(source, 1, 4);
    if (ref_signature_of(test->operation)->family >= REF_FAMILY_UNPOOL && one_in(source, 3))
        draw_unpooled_size(source, test);
}

static value_kind draw_value_kind(random_source *source, const test_case *test) {
    /* Powers of huge values overflow, and most roots of negative sums are NaN. */
    static const value_kind for_lp[] = {VALUES_POSITIVE, VALUES_POSITIVE, VALUES_SMOOTH,
                                        VALUES_SMOOTH,   VALUES_TIES,     VALUES_SMALL_INTEGERS};
    if (ref_signature_of(test->operation)->family == REF_FAMILY_LP)
        return PICK(source, for_lp);
    return one_in(source, 4) ? VALUES_SMALL_INTEGERS : DRAW_ENUM(source, VALUE_KIND_COUNT - 1);
}

/* Ratios of 1 and of powers of two give many ties, and large ones saturate. */
static clpool_quantization draw_quantization(random_source *source, clpool_dtype dtype) {
    static const double output_scales[] = {0, 0, 0.25, 0.5, 0.125, 0.173, 0.31, 0.002, 1e-30};
    int64_t lowest = dtype == CLPOOL_INT8 ? INT8_MIN : 0;
    clpool_quantization drawn = {0.25, .output_scale = PICK(source, output_scales)};
    drawn.zero_point = (int32_t)random_between(source, lowest, lowest + UINT8_MAX);
    drawn.output_zero_point = (int32_t)random_between(source, lowest, lowest + UINT8_MAX);
    return drawn;
}

void draw_settings(random_source *source, test_case *test) {
    static const int64_t divisors[] = {1, 2, 3, 7, 1000, -1, -2, -5};
    const ref_signature *signature = ref_signature_of(test->operation);
    clpool_window *window = &test->window;
    window->divisor_rule = DRAW_ENUM(source, CLPOOL_DIVIDE_WINDOW);
    window->divisor = one_in(source, 4) ? PICK(source, divisors) : 0;
    window->lp_rule = DRAW_ENUM(source, CLPOOL_LP_NORM);
    if (signature->family != REF_FAMILY_MAX || signature->inputs & REF_BIT(REF_X))
        window->tie_rule = DRAW_ENUM(source, CLPOOL_TIE_ALL);
    test->accumulate =
        signature->accumulates && !test->activation && !test->sum_dtype && one_in(source, 3);
    if (test->operation == REF_QUANTIZED_AVG_POOL)
        test->quantization = draw_quantization(source, test->dtype);
    test->values = draw_value_kind(source, test);
    /* What max pooling's gradients do with an index outside its window is partly open. */
    if (signature->family != REF_FAMILY_MAX || one_in(source, 4))
        test->indices = DRAW_ENUM(source, INDEX_KIND_COUNT - 1);
    if (test->operation == REF_LP_POOL_DOUBLE_BACKWARD && one_in(source, 3))
        test->omitted = one_in(source, 2) ? REF_BIT(REF_GX) : REF_BIT(REF_GGY);
}

clpool_index_format draw_plane_format(random_source *source) {
    clpool_index_format format = DRAW_ENUM(source, CLPOOL_INDEX_TENSOR_CHANNELS_LAST);
    return format == CLPOOL_INDEX_WINDOW ? CLPOOL_INDEX_PLANE : format;
}

static void draw_indexing(random_source *source, const test_case *test, clpool_index_format *format,
                          clpool_dtype *dtype) {
    static const clpool_dtype widest_first[] = {CLPOOL_INT64, CLPOOL_INT32, CLPOOL_UINT16,
                                                CLPOOL_UINT8};
    *format = one_in(source, 3) && test->window.placement != CLPOOL_FRACTIONAL
                  ? CLPOOL_INDEX_WINDOW
                  : draw_plane_format(source);
    int narrowest = case_geometry(test).slots <= UINT8_MAX ? 3 : 2;
    *dtype =
        widest_first[random_between(source, 0, *format == CLPOOL_INDEX_WINDOW ? narrowest : 1)];
}

/* An input that the test does not compute from another one. */
static bool may_broadcast(const test_case *test, ref_role role) {
    unsigned inputs = ref_signature_of(test->operation)->inputs;
    return inputs & REF_BIT(role) && !(role == REF_Y && inputs & REF_BIT(REF_X));
}

/* Leaves the axes in `kept` with the stride that the order gives them. */
static void draw_irregularities(random_source *source, test_case *test, ref_role role,
                                unsigned kept) {
    arrangement *how = &test->arrangements[role];
    how->offset = (int)random_between(source, 0, 17);
    how->unguarded = one_in(source, 3);
    for (int axis = 0; axis < AXIS_LIMIT; axis++) {
        if (kept >> axis & 1)
            continue;
        if (one_in(source, 4))
            how->gaps[axis] = (int)random_between(source, 1, 5);
        if (one_in(source, 8))
            how->reversed |= 1U << axis;
        if (may_broadcast(test, role) && one_in(source, 20))
            how->broadcast |= 1U << axis;
    }
}

void draw_arrangements(random_source *source, test_case *test) {
    arrange_all(test, DRAW_ENUM(source, ORDER_COLUMN_MAJOR));
    if (one_in(source, 4))
        return;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        if (one_in(source, 2))
            test->arrangements[role].order = DRAW_ENUM(source, ORDER_PERMUTED);
        test->arrangements[role].permutation = random_bits(source);
        draw_irregularities(source, test, role, 0);
    }
}

void draw_contiguous_arrangements(random_source *source, test_case *test, axis_order order) {
    arrange_all(test, order);
    int innermost = order == ORDER_NHWC ? CHANNEL_AXIS : FIRST_SPATIAL_AXIS + test->window.rank - 1;
    if (one_in(source, 2))
        return;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        draw_irregularities(source, test, role, 1U << innermost);
}

static void draw_types(random_source *source, test_case *test) {
    static const double powers[] = {1, 2, 2, 3, 4, 0.5, 1.5, 2.3};
    bool integers = ref_signature_of(test->operation)->takes_integers;
    test->dtype = DRAW_ENUM(source, integers ? CLPOOL_UINT32 : CLPOOL_BFLOAT16);
    if (test->operation == REF_QUANTIZED_AVG_POOL)
        test->dtype = one_in(source, 2) ? CLPOOL_INT8 : CLPOOL_UINT8;
    if (ref_is_float(test->dtype) && one_in(source, 2))
        test->samples_dtype = test->dtype;
    if (test->operation == REF_SUM_POOL && ref_dtype_size(test->dtype) == 1 && one_in(source, 2))
        test->sum_dtype = one_in(source, 2) ? CLPOOL_INT32 : CLPOOL_INT64;
    test->p = PICK(source, powers);
    draw_indexing(source, test, &test->window.index_format, &test->index_dtype);
    draw_indexing(source, test, &test->converted_format, &test->converted_dtype);
    if (ref_signature_of(test->operation)->outputs & REF_BIT(REF_INDICES) && one_in(source, 4))
        test->omitted = REF_BIT(REF_INDICES);
}

test_case draw_case(ref_operation operation, uint64_t seed) {
    static const int longest[] = {0, 40, 14, 7};
    random_source source = random_from(seed, operation);
    test_case test = {.operation = operation, .seed = seed};
    draw_window(&source, operation, &test.window);
    test.no_batch_axis = one_in(&source, 4);
    test.batch = one_in(&source, 40) ? 0 : random_between(&source, 1, 3);
    test.channels = random_between(&source, 1, 4);
    for (int a = 0; a < test.window.rank; a++)
        test.full[a] = random_between(&source, 1, longest[test.window.rank]);
    draw_placement(&source, &test);
    draw_types(&source, &test);
    draw_settings(&source, &test);
    draw_arrangements(&source, &test);
    return test;
}
