/* One description of a call, from which its tensors, their contents and its checks all follow. */
#ifndef SUPPORT_CASE_H
#define SUPPORT_CASE_H

#include "reference/reference.h"
#include "support/arrangement.h"

#include <stdio.h>

typedef enum value_kind {
    VALUES_SMOOTH,         /* fractions of both signs, none near 0; an integer type's whole range */
    VALUES_POSITIVE,       /* likewise, above 0 */
    VALUES_SMALL_INTEGERS, /* sums are exact */
    VALUES_TIES,           /* -1, -0, +0 and 1 */
    VALUES_NEGATIVE,       /* padding would win if it counted as 0 */
    VALUES_RARE_SPECIALS,  /* here and there NaN, an infinity or a huge value */
    VALUES_MANY_SPECIALS,
    VALUES_LOWEST,   /* mostly -inf and NaN, or the lowest integer */
    VALUES_MASKED,   /* mostly -inf, and no NaN to send a kernel down its careful path */
    VALUES_EXTREMES, /* the type's limits, and neighbours that a narrower type would merge */
    VALUE_KIND_COUNT,
} value_kind;

typedef enum index_kind {
    INDICES_IN_WINDOW,  /* cells of their own windows, as max pooling gives, and some "none" */
    INDICES_IN_PLANE,   /* any cell */
    INDICES_DUPLICATED, /* a few cells again and again */
    INDICES_WILD,       /* some lie outside the plane, by a little or a lot */
    INDEX_KIND_COUNT,
} index_kind;

typedef struct test_case {
    ref_operation operation;
    const char *variant; /* NULL lets the library choose */
    uint64_t seed;
    clpool_window window;
    double p;
    clpool_quantization quantization;
    clpool_activation activation;
    bool accumulate;
    unsigned omitted; /* optional outputs that are passed as NULL, as REF_BIT()s */

    clpool_dtype dtype, index_dtype, converted_dtype, samples_dtype;
    clpool_dtype sum_dtype; /* y's, if it is int32 or int64 */
    clpool_index_format converted_format;

    bool no_batch_axis;
    int64_t batch, channels;
    int64_t full[CLPOOL_MAX_WINDOW_RANK];
    int64_t pooled[CLPOOL_MAX_WINDOW_RANK]; /* zero: what `full` pools to */
    arrangement arrangements[REF_ROLE_COUNT];

    value_kind values;
    index_kind indices;
    /* Row-major inputs to use, in place of random ones. */
    const double *given[REF_ROLE_COUNT];
    /* Row-major arrays that receive a tensor's values after the call. */
    double *kept[REF_ROLE_COUNT];
} test_case;

ref_geometry case_geometry(const test_case *test);

/* The tensors that the call is passed, as REF_BIT()s. */
unsigned case_roles(const test_case *test);

/* A tensor's type and shape. */
clpool_tensor case_shape(const test_case *test, ref_role role);

/* Bends a case with a sliding window to what a fractional or quantised operation needs. */
void suit_operation(test_case *test);

void arrange_all(test_case *test, axis_order order);

void print_case(FILE *file, const test_case *test);

#endif
