#include "ops/recipes.h"

#include "support/draw.h"

#include <string.h>

// clang-format off
#define LINE(k, s, d) {.rank = 1, .size = {k}, .stride = {s}, .dilation = {d}}
#define RECTANGLE(kh, kw, sh, sw, dh, dw) \
    {.rank = 2, .size = {kh, kw}, .stride = {sh, sw}, .dilation = {dh, dw}}
#define SQUARE(k, s) RECTANGLE(k, k, s, s, 1, 1)
#define CUBE(k, s) {.rank = 3, .size = {k, k, k}, .stride = {s, s, s}}
#define ADAPTIVE(axes) {.rank = (axes), .placement = CLPOOL_ADAPTIVE}
#define GLOBAL(axes) {.rank = (axes), .placement = CLPOOL_GLOBAL}

#define LAST CLPOOL_NAN_LAST
#define FIRST CLPOOL_NAN_FIRST
#define SKIP CLPOOL_NAN_SKIP
#define FIRST_CELL CLPOOL_NAN_FIRST_CELL
#define NONE NO_INDICES, CLPOOL_INT64
#define PLANE(type) PLANE_INDICES, CLPOOL_##type
#define LOCAL(type) LOCAL_INDICES, CLPOOL_##type

#define SMALL "rows channels scatter gather"

static const recipe recipes[] = {
    {QUICK, SMALL,       SQUARE(2, 2),  CLPOOL_FLOAT32, LAST,  LOCAL(UINT8), 0},
    {QUICK, SMALL,       SQUARE(3, 2),  CLPOOL_FLOAT32, LAST,  PLANE(INT64), 2},
    {QUICK, "rows channels", SQUARE(3, 1),  CLPOOL_FLOAT16, SKIP, LOCAL(UINT8), 0},
    {QUICK, "spans",     GLOBAL(2),     CLPOOL_FLOAT32, LAST,  PLANE(INT64), 2},
    {QUICK, "spans channels scatter", ADAPTIVE(2), CLPOOL_FLOAT32, FIRST, LOCAL(UINT16), 0},
    {QUICK, "separable", SQUARE(9, 1),  CLPOOL_FLOAT32, LAST,  LOCAL(UINT8), 2},
    {QUICK, "separable", LINE(33, 2, 1), CLPOOL_FLOAT32, FIRST, PLANE(INT64), 0},

    {SLOW, SMALL, SQUARE(2, 2),                CLPOOL_FLOAT32,  LAST,       NONE,          0},
    {SLOW, SMALL, SQUARE(3, 2),                CLPOOL_BFLOAT16, FIRST,      LOCAL(UINT8),  0},
    {SLOW, SMALL, RECTANGLE(2, 3, 1, 3, 2, 2), CLPOOL_FLOAT64,  FIRST_CELL, PLANE(INT32),  3},
    {SLOW, SMALL, LINE(2, 3, 1),               CLPOOL_FLOAT32,  SKIP,       LOCAL(INT32),  1},
    {SLOW, SMALL, CUBE(2, 2),                  CLPOOL_FLOAT16,  FIRST_CELL, LOCAL(UINT16), 0},
    {SLOW, SMALL, RECTANGLE(5, 4, 1, 4, 1, 1), CLPOOL_FLOAT32,  FIRST,      LOCAL(INT64),  0},
    {SLOW, SMALL, SQUARE(2, 2),                CLPOOL_UINT8,    LAST,       LOCAL(UINT8),  0},
    {SLOW, SMALL, SQUARE(3, 2),                CLPOOL_INT8,     SKIP,       PLANE(INT32),  0},
    {SLOW, SMALL, CUBE(3, 1),                  CLPOOL_INT32,    LAST,       PLANE(INT64),  0},
    {SLOW, SMALL, LINE(3, 3, 1),               CLPOOL_INT64,    LAST,       LOCAL(UINT8),  0},
    {SLOW, SMALL, RECTANGLE(1, 2, 2, 1, 1, 1), CLPOOL_UINT16,   LAST,       NONE,          0},

    {SLOW, "spans channels scatter", GLOBAL(3), CLPOOL_FLOAT16, SKIP,       PLANE(INT32),  0},
    {SLOW, "spans", ADAPTIVE(1),               CLPOOL_FLOAT64,  FIRST_CELL, PLANE(INT64),  3},
    {SLOW, "spans", ADAPTIVE(3),               CLPOOL_BFLOAT16, LAST,       LOCAL(INT32),  0},
    {SLOW, "spans", RECTANGLE(3, 20, 2, 17, 2, 1), CLPOOL_FLOAT32, FIRST,   NONE,          1},
    {SLOW, "spans", SQUARE(16, 16),            CLPOOL_UINT8,    LAST,       LOCAL(UINT16), 0},
    {SLOW, "spans", GLOBAL(1),                 CLPOOL_INT64,    LAST,       PLANE(INT64),  0},
    {SLOW, "spans", ADAPTIVE(2),               CLPOOL_INT8,     LAST,       NONE,          0},

    {SLOW, "separable", SQUARE(13, 1),               CLPOOL_FLOAT32, LAST,       NONE,          0},
    {SLOW, "separable", SQUARE(17, 3),               CLPOOL_FLOAT16, SKIP,       LOCAL(UINT16), 0},
    {SLOW, "separable", RECTANGLE(7, 12, 2, 1, 1, 1), CLPOOL_FLOAT64, FIRST_CELL, PLANE(INT32), 3},
    {SLOW, "separable", RECTANGLE(11, 7, 1, 2, 2, 2), CLPOOL_BFLOAT16, FIRST,    LOCAL(UINT8),  0},
    {SLOW, "separable", SQUARE(8, 1),                CLPOOL_UINT8,   LAST,       PLANE(INT64),  0},
    {SLOW, "separable", LINE(64, 1, 1),              CLPOOL_INT64,   LAST,       LOCAL(UINT8),  0},
};
// clang-format on

const recipe *recipe_at(int number) {
    return number < COUNT(recipes) ? &recipes[number] : NULL;
}

static const char *kind_of(const char *variant) {
    const char *underscore = strchr(variant, '_');
    return underscore ? underscore + 1 : variant;
}

bool recipe_suits(const recipe *program, ref_operation operation, const char *variant) {
    const ref_signature *signature = ref_signature_of(operation);
    return (!variant || strstr(program->kinds, kind_of(variant))) &&
           (ref_is_float(program->dtype) || signature->takes_integers) &&
           (program->indices != NO_INDICES || !(signature->inputs & REF_BIT(REF_INDICES))) &&
           (program->p > 0 || signature->family != REF_FAMILY_LP);
}

typedef enum size_class {
    RAGGED,
    TIDY, /* whole vectors, as aligned kernels need */
    TALL, /* one or two planes with rows enough to cut in bands */
    MANY_PLANES,
} size_class;

static void draw_sizes(random_source *source, test_case *test, size_class sizes, axis_order order) {
    int last = test->window.rank - 1;
    bool along_channels = order == ORDER_NHWC;
    test->no_batch_axis = one_in(source, 8);
    test->batch = random_between(source, 1, 2);
    test->channels = random_between(source, 1, along_channels ? 70 : 3);
    for (int a = 0; a < last; a++)
        test->full[a] = random_between(source, 1, (along_channels ? 8 : 14) / last);
    test->full[last] = random_between(source, 1, along_channels || one_in(source, 4) ? 12 : 150);
    if (sizes == TIDY && along_channels) {
        test->channels = 16 * random_between(source, 1, 4);
    } else if (sizes == TIDY) {
        test->full[last] = 16 * random_between(source, 1, 8);
    } else if (sizes == TALL) {
        test->batch = 1;
        test->channels = along_channels ? random_between(source, 16, 20) : 1;
        test->full[last] = test->full[last] / 2 + 1;
        test->full[0] = random_between(source, 100, 400) * (last == 0 ? 12 : 1) / (last + 1) * 2;
    } else if (sizes == MANY_PLANES) {
        test->batch = random_between(source, 3, 9);
        test->channels = random_between(source, 5, 24);
        test->full[last] = random_between(source, 1, 9);
    }
}

/* The usual arrangement, and padding of half a window or none. */
static void make_tidy(random_source *source, test_case *test, axis_order order) {
    clpool_window *window = &test->window;
    bool padded = one_in(source, 2);
    arrange_all(test, order);
    for (int a = 0; a < window->rank && window->placement == CLPOOL_SLIDING; a++) {
        window->pad_low[a] = window->pad_high[a] = padded ? (window->size[a] - 1) / 2 : 0;
        while (case_geometry(test).axes[a].output == 0)
            test->full[a] += 16;
    }
    for (int a = 0; a < window->rank && window->placement == CLPOOL_ADAPTIVE; a++)
        window->adaptive_output[a] = (int64_t)1 << random_between(source, 0, 3);
}

static axis_order order_for(random_source *source, const char *variant) {
    const char *kind = variant ? kind_of(variant) : "any";
    if (strstr("any scatter gather", kind))
        return one_in(source, 2) ? ORDER_NHWC : ORDER_NCHW;
    return strcmp(kind, "channels") == 0 ? ORDER_NHWC : ORDER_NCHW;
}

test_case draw_recipe_case(const recipe *program, ref_operation operation, const char *variant,
                           uint64_t seed) {
    static const size_class classes[] = {TIDY,   RAGGED, RAGGED, RAGGED, RAGGED, TALL,       RAGGED,
                                         RAGGED, TIDY,   RAGGED, RAGGED, RAGGED, MANY_PLANES};
    random_source source = random_from(seed, operation);
    test_case test = {.operation = operation,
                      .variant = variant,
                      .seed = seed,
                      .window = program->window,
                      .p = program->p,
                      .dtype = program->dtype,
                      .index_dtype = program->index_dtype,
                      .converted_dtype = CLPOOL_INT64,
                      .omitted = program->indices == NO_INDICES ? REF_BIT(REF_INDICES) : 0};
    test.window.nan_rule = program->nan_rule;
    test.window.index_format =
        program->indices == LOCAL_INDICES ? CLPOOL_INDEX_WINDOW : draw_plane_format(&source);
    size_class sizes = classes[seed % COUNT(classes)];
    axis_order order = order_for(&source, variant);
    draw_sizes(&source, &test, sizes, order);
    if (sizes == TIDY) {
        make_tidy(&source, &test, order);
    } else {
        draw_placement(&source, &test);
        /* A variant has to decline a layout that it cannot do. */
        if (one_in(&source, 10))
            draw_arrangements(&source, &test);
        else
            draw_contiguous_arrangements(&source, &test, order);
    }
    draw_settings(&source, &test);
    return test;
}
