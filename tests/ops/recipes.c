#include "ops/recipes.h"

#include "support/random.h"

#include <string.h>

// clang-format off
#define LINE(k, s, p) {.rank = 1, .size = {k}, .stride = {s}, .pad_low = {p}}
#define OBLONG(kh, kw, sh, sw, d, p) \
    {.rank = 2, .size = {kh, kw}, .stride = {sh, sw}, .dilation = {d, d}, .pad_low = {p, p}}
#define SQUARE(k, s, p) OBLONG(k, k, s, s, 1, p)
#define CUBE(k, s, p) {.rank = 3, .size = {k, k, k}, .stride = {s, s, s}, .pad_low = {p, p, p}}
#define ADAPTIVE(axes) {.rank = (axes), .placement = CLPOOL_ADAPTIVE}
#define GLOBAL(axes) {.rank = (axes), .placement = CLPOOL_GLOBAL}

#define FRACTIONAL(axes, ...) {.rank = (axes), .placement = CLPOOL_FRACTIONAL, .size = {__VA_ARGS__}}

#define TYPE(type, rule) CLPOOL_##type, CLPOOL_NAN_##rule
#define NONE .indices = NO_INDICES, CLPOOL_INT64
#define PLANE(type) .indices = PLANE_INDICES, CLPOOL_##type
#define LOCAL(type) .indices = LOCAL_INDICES, CLPOOL_##type
#define THEN(name) .activation = CLPOOL_##name
#define QUANTIZED(type, aligned) TYPE(type, LAST), NONE, 0, aligned, .quantized = true

#define VECTORS "rows channels"
#define SMALL   "rows channels scatter gather cells"
#define WIDE    "spans boxes"

static const recipe recipes[] = {
    {QUICK,   SMALL,       SQUARE(3, 2, 1),          TYPE(FLOAT32, LAST),        LOCAL(UINT8),  2, 4},
    {QUICK,   SMALL,       SQUARE(2, 2, 0),          TYPE(FLOAT16, FIRST),       PLANE(INT64),  0, 1},
    {QUICK,   "pixels",    SQUARE(3, 2, 1),          TYPE(FLOAT32, LAST),        LOCAL(UINT8),  2, 1},
    {QUICK,   "planes",    SQUARE(3, 2, 1),          TYPE(FLOAT32, LAST),        LOCAL(UINT8),  2, 1},
    {QUICK,   "planes",    ADAPTIVE(2),              TYPE(FLOAT32, FIRST),       PLANE(INT64),  2, 1},
    {QUICK,   "spans",     ADAPTIVE(2),              TYPE(FLOAT32, LAST),        PLANE(INT64),  2, 1},
    {QUICK,   WIDE,        GLOBAL(2),                TYPE(FLOAT32, LAST),        PLANE(INT64),  2, 1},
    {QUICK,   WIDE,        OBLONG(3, 20, 2, 9, 1, 0), TYPE(FLOAT32, LAST),       LOCAL(UINT8),  2, 1},
    {QUICK,   "flat",      SQUARE(3, 1, 1),          TYPE(FLOAT32, LAST),        LOCAL(UINT8),  2, 1},
    {QUICK,   "separable axes", SQUARE(9, 1, 4),     TYPE(FLOAT32, LAST),        LOCAL(UINT8),  2, 1},

    {SLOWEST, SMALL,       SQUARE(2, 2, 0),          TYPE(FLOAT32, LAST),        LOCAL(UINT8),  0, 4},
    {SLOWEST, SMALL,       SQUARE(3, 1, 1),          TYPE(FLOAT16, SKIP),        LOCAL(UINT8),  0, 4},
    {SLOWEST, "rows",      SQUARE(3, 2, 0),          TYPE(FLOAT32, FIRST),       NONE,          0, 2},
    {SLOWEST, SMALL,       OBLONG(2, 3, 1, 3, 2, 2), TYPE(FLOAT64, FIRST_CELL),  PLANE(INT32),  3, 1},
    {SLOWEST, VECTORS,     CUBE(2, 2, 1),            TYPE(BFLOAT16, FIRST),      LOCAL(UINT16), 2.5F, 2},
    {SLOWEST, "rows",      LINE(2, 4, 3),            TYPE(FLOAT32, SKIP),        LOCAL(INT32),  0, 4},
    {SLOWEST, SMALL,       SQUARE(2, 2, 0),          TYPE(UINT8, LAST),          LOCAL(UINT8),  0, 4},
    {SLOWEST, VECTORS,     CUBE(3, 1, 1),            TYPE(INT8, SKIP),           PLANE(INT32),  0, 1},
    {SLOWEST, VECTORS,     LINE(3, 3, 1),            TYPE(INT64, LAST),          LOCAL(INT64),  0, 4},
    {SLOWEST, "rows",      OBLONG(1, 5, 2, 1, 1, 2), TYPE(UINT16, LAST),         NONE,          0, 4},
    {SLOWEST, "channels",  OBLONG(5, 1, 1, 2, 1, 2), TYPE(INT32, LAST),          NONE,          0, 4},
    {SLOWEST, "pixels",    SQUARE(2, 2, 0),          TYPE(FLOAT16, FIRST),       PLANE(INT64),  0, 1},
    {SLOWEST, "pixels",    OBLONG(2, 2, 1, 3, 2, 1), TYPE(UINT8, LAST),          LOCAL(UINT8),  0, 1},
    {SLOWEST, "pixels",    LINE(4, 4, 1),            TYPE(FLOAT64, SKIP),        LOCAL(INT32),  3, 1},
    {SLOWEST, "planes boxes", OBLONG(4, 3, 1, 2, 2, 2), TYPE(FLOAT16, FIRST_CELL), PLANE(INT64), 0, 1},
    {SLOWEST, "planes boxes", CUBE(3, 2, 1),         TYPE(FLOAT64, SKIP),        LOCAL(UINT16), 3, 1},
    {SLOWEST, "planes",    LINE(5, 7, 2),            TYPE(INT8, LAST),           PLANE(INT32),  0, 1},

    {SLOWEST, WIDE " scatter", ADAPTIVE(2),          TYPE(FLOAT32, FIRST),       LOCAL(UINT16), 0, 1},
    {SLOWEST, WIDE " scatter", GLOBAL(3),            TYPE(FLOAT16, SKIP),        PLANE(INT32),  0, 1},
    {SLOWEST, "spans",     ADAPTIVE(1),              TYPE(FLOAT64, FIRST_CELL),  LOCAL(INT32),  1, 1},
    {SLOWEST, WIDE,        SQUARE(16, 12, 0),        TYPE(UINT8, LAST),          NONE,          0, 1},
    {SLOWEST, "spans",     ADAPTIVE(3),              TYPE(INT64, LAST),          PLANE(INT64),  0, 1},

    {SLOWEST, "separable", SQUARE(13, 1, 6),         TYPE(FLOAT32, LAST),        NONE,          0, 1},
    {SLOWEST, "separable", SQUARE(17, 1, 8),         TYPE(FLOAT16, SKIP),        LOCAL(UINT16), 0, 1},
    {SLOWEST, "separable", OBLONG(7, 12, 1, 1, 1, 3), TYPE(FLOAT64, FIRST_CELL), PLANE(INT32),  3, 1},
    {SLOWEST, "separable", LINE(33, 1, 16),          TYPE(FLOAT32, FIRST),       PLANE(INT64),  0, 1},
    {SLOWEST, "separable", SQUARE(8, 1, 0),          TYPE(UINT8, LAST),          PLANE(INT64),  0, 1},
    {SLOWEST, "separable", OBLONG(7, 14, 2, 3, 1, 3), TYPE(FLOAT32, LAST),       PLANE(INT64),  0, 1},
    {SLOWEST, "separable", OBLONG(9, 15, 4, 2, 1, 4), TYPE(BFLOAT16, FIRST),     LOCAL(UINT8),  0, 1},
    {SLOWEST, "axes",      CUBE(3, 2, 1),            TYPE(FLOAT16, FIRST_CELL),  PLANE(INT64),  3, 1},
    {SLOWEST, "axes",      LINE(300, 7, 150),        TYPE(FLOAT64, SKIP),        LOCAL(UINT16), 0, 1},
    {SLOWEST, "axes",      OBLONG(2, 5, 3, 1, 1, 2), TYPE(INT8, LAST),           PLANE(INT32),  0, 1},
    {SLOWEST, "axes",      SQUARE(4, 1, 2),          TYPE(FLOAT32, FIRST),       LOCAL(UINT8),  0, 1, THEN(RELU)},
    {SLOWEST, "flat",      OBLONG(4, 2, 1, 1, 1, 0), TYPE(FLOAT16, SKIP),        LOCAL(UINT16), 0, 1},
    {SLOWEST, "flat",      LINE(5, 1, 2),            TYPE(FLOAT64, FIRST),       LOCAL(INT64),  3, 1},
    {SLOWEST, "flat",      OBLONG(2, 5, 1, 1, 1, 0), TYPE(INT8, LAST),           LOCAL(UINT8),  0, 1},

    {SLOWEST, SMALL " pixels planes", SQUARE(3, 2, 1), TYPE(UINT32, LAST),       LOCAL(UINT8),  0, 1},
    {SLOWEST, WIDE " flat separable", SQUARE(7, 1, 3), TYPE(UINT32, LAST),       LOCAL(UINT8),  0, 1},
    {SLOWEST, VECTORS " flat separable", SQUARE(3, 1, 1), TYPE(INT16, LAST),     LOCAL(UINT8),  0, 4},

    {QUICK,   "fractional", FRACTIONAL(2, 2, 3),     TYPE(FLOAT32, LAST),        PLANE(INT64),  0, 1},
    {SLOWEST, "fractional", FRACTIONAL(3, 2, 2, 2),  TYPE(FLOAT16, SKIP),        PLANE(INT32),  0, 1},
    {SLOWEST, "fractional", FRACTIONAL(2, 6, 5),     TYPE(FLOAT64, FIRST_CELL),  PLANE(INT64),  0, 1},
    {SLOWEST, "fractional", FRACTIONAL(1, 3),        TYPE(INT8, LAST),           NONE,          0, 1},
    {SLOWEST, "fractional", FRACTIONAL(2, 2, 2),     TYPE(FLOAT32, FIRST),       PLANE(INT32),  0, 1, THEN(RELU)},

    {QUICK,   VECTORS " pixels planes", SQUARE(3, 2, 1), QUANTIZED(UINT8, 4)},
    {QUICK,   WIDE,                     GLOBAL(2),       QUANTIZED(INT8, 1)},
    {QUICK,   "flat",                   SQUARE(3, 1, 1), QUANTIZED(UINT8, 1)},
    {QUICK,   "separable axes",         SQUARE(9, 1, 4), QUANTIZED(INT8, 1)},
    {SLOWEST, VECTORS " pixels flat",   SQUARE(2, 1, 1), QUANTIZED(INT8, 1)},
    {SLOWEST, WIDE " planes",           ADAPTIVE(3),     QUANTIZED(UINT8, 1)},
    {SLOWEST, "separable axes", OBLONG(7, 14, 2, 3, 1, 3), QUANTIZED(UINT8, 1)},

    {SLOWEST, VECTORS " pixels planes", SQUARE(3, 2, 1), TYPE(FLOAT32, LAST),    LOCAL(UINT8),  2, 4, THEN(RELU)},
    {SLOWEST, WIDE,                     GLOBAL(2),       TYPE(FLOAT32, LAST),    PLANE(INT64),  0, 1, THEN(RELU)},
    {SLOWEST, "flat",                   SQUARE(3, 1, 1), TYPE(FLOAT32, SKIP),    LOCAL(UINT8),  0, 1, THEN(RELU)},
    {SLOWEST, "separable",              SQUARE(9, 1, 4), TYPE(FLOAT32, FIRST_CELL), PLANE(INT32), 0, 1, THEN(RELU)},
    {SLOWEST, VECTORS " pixels planes flat", SQUARE(2, 1, 1), TYPE(FLOAT16, LAST), NONE,        0, 1, THEN(SIGMOID)},
    {SLOWEST, WIDE " separable",        SQUARE(8, 1, 2), TYPE(FLOAT64, LAST),    NONE,          0, 1, THEN(GELU)},
};
// clang-format on

const recipe *recipe_at(int number) {
    return number < COUNT(recipes) ? &recipes[number] : NULL;
}

const char *kind_of(const char *variant) {
    const char *underscore = strchr(variant, '_');
    return underscore ? underscore + 1 : variant;
}

bool recipe_suits(const recipe *program, ref_operation operation, const char *variant) {
    const ref_signature *signature = ref_signature_of(operation);
    bool is_rare = signature->family == REF_FAMILY_LP ||
                   operation == REF_MAX_POOL_BACKWARD_FROM_VALUES ||
                   operation == REF_MAX_POOL_DOUBLE_BACKWARD_FROM_VALUES;
    /* These variants look only inside each window, so they refuse indices that may stray. */
    if (program->indices == PLANE_INDICES && strstr("planes pixels", kind_of(variant)) &&
        (strstr(signature->name, "max_unpool") || operation == REF_MAX_POOL_DOUBLE_BACKWARD))
        return false;
    if (program->quantized != (operation == REF_QUANTIZED_AVG_POOL) ||
        (program->activation && !signature->takes_activation))
        return false;
    return strstr(program->kinds, kind_of(variant)) &&
           (ref_is_float(program->dtype) || signature->takes_integers) &&
           (program->indices != NO_INDICES || !(signature->inputs & REF_BIT(REF_INDICES))) &&
           (program->p > 0 || !is_rare);
}
