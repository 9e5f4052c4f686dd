#include "trial.h"

#include "device.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_INPUTS = 4,
    MAX_OUTPUTS = 2,
    POISON = 0x7b, /* no answer is made of this byte */
};

/* A call's tensors are its inputs, then its outputs. */
typedef struct call {
    clpool_runtime *runtime;
    clpool_window window;
    const clpool_tensor *tensors[MAX_INPUTS + MAX_OUTPUTS];
    clpool_launch launch;
} call;

#define CALLER(name, ...)                                                                          \
    static clpool_status name(const call *with) {                                                  \
        const clpool_tensor *const *t = with->tensors;                                             \
        return clpool_##name(with->runtime, &with->window, __VA_ARGS__, &with->launch);            \
    }

CALLER(max_pool, t[0], t[1], t[2])
CALLER(max_pool_backward, t[0], t[1], t[2])
CALLER(max_pool_double_backward, t[0], t[1], t[2])
CALLER(max_pool_backward_from_values, t[0], t[1], t[2], t[3])
CALLER(max_pool_double_backward_from_values, t[0], t[1], t[2], t[3])
CALLER(avg_pool, t[0], t[1])
CALLER(avg_pool_backward, t[0], t[1])
CALLER(avg_pool_double_backward, t[0], t[1])
CALLER(sum_pool, t[0], t[1])
CALLER(sum_pool_backward, t[0], t[1])
CALLER(sum_pool_double_backward, t[0], t[1])
CALLER(lp_pool, KNOWN_POWER, t[0], t[1])
CALLER(lp_pool_backward, KNOWN_POWER, t[0], t[1], t[2], t[3])
CALLER(lp_pool_double_backward, KNOWN_POWER, t[0], t[1], t[2], t[3], t[4], t[5])
CALLER(max_unpool, t[0], t[1], t[2])
CALLER(max_unpool_backward, t[0], t[1], t[2])
CALLER(max_unpool_double_backward, t[0], t[1], t[2])

typedef struct recipe {
    const char *operation;
    clpool_status (*enqueue)(const call *);
    quantity inputs[MAX_INPUTS], outputs[MAX_OUTPUTS];
    clpool_tie_rule tie_rule;
} recipe;

#define OPERATION(name) .operation = #name, .enqueue = name

/* With the first tie winning, gradients from values would only rerun other rows' kernels. */
static const recipe recipes[] = {
    {OPERATION(max_pool), {X}, {MAXIMA, INDICES}},
    {OPERATION(max_pool_backward), {GY, INDICES}, {MAX_GRADIENT}},
    {OPERATION(max_pool_double_backward), {GX, INDICES}, {GX_AT_MAXIMA}},
    {OPERATION(max_pool_backward_from_values), {X, MAXIMA, GY}, {TIED_GRADIENT}, CLPOOL_TIE_ALL},
    {OPERATION(max_pool_double_backward_from_values),
     {X, MAXIMA, GX},
     {GX_AT_TIES},
     CLPOOL_TIE_ALL},
    {OPERATION(avg_pool), {X}, {AVERAGES}},
    {OPERATION(avg_pool_backward), {GY}, {AVERAGE_GRADIENT}},
    {OPERATION(avg_pool_double_backward), {X}, {AVERAGES}},
    {OPERATION(sum_pool), {X}, {SUMS}},
    {OPERATION(sum_pool_backward), {GY}, {SUM_GRADIENT}},
    {OPERATION(sum_pool_double_backward), {X}, {SUMS}},
    {OPERATION(lp_pool), {X}, {NORMS}},
    {OPERATION(lp_pool_backward), {X, NORMS, GY}, {NORM_GRADIENT}},
    {OPERATION(lp_pool_double_backward), {X, NORMS, GY, GX}, {NORM_GGY, NORM_SECOND_GRADIENT}},
    {OPERATION(max_unpool), {GY, INDICES}, {UNPOOLED}},
    {OPERATION(max_unpool_backward), {GX, INDICES}, {GX_AT_MAXIMA}},
    {OPERATION(max_unpool_double_backward), {GY, INDICES}, {MAX_GRADIENT}},
};

static bool create_poisoned(clpool_runtime *runtime, const clpool_tensor *model, array *result) {
    if (!array_create(result, clpool_tensor_like(model, model->dtype, NULL)))
        return false;
    memset(result->data, POISON, (size_t)clpool_tensor_bytes(&result->tensor));
    return upload_array(runtime, result);
}

static bool matches(const array *result, const array *known, quantity which) {
    for (int64_t i = 0, count = clpool_tensor_elements(&known->tensor); i < count; i++) {
        double got = array_value(result, i), wanted = array_value(known, i);
        if (!(fabs(got - wanted) <= known_tolerance(which, wanted)))
            return FAIL("%s element %" PRId64 " is %.9g, not %.9g",
                        clpool_dtype_name(known->tensor.dtype), i, got, wanted);
    }
    return true;
}

static verdict follow(const recipe *steps, const known_case *test, call with) {
    array results[MAX_OUTPUTS] = {0};
    int inputs = 0, outputs = 0;
    for (; inputs < MAX_INPUTS && steps->inputs[inputs]; inputs++)
        with.tensors[inputs] = &test->known[steps->inputs[inputs]].tensor;
    bool ok = true;
    for (; ok && outputs < MAX_OUTPUTS && steps->outputs[outputs]; outputs++) {
        ok = create_poisoned(with.runtime, &test->known[steps->outputs[outputs]].tensor,
                             &results[outputs]);
        with.tensors[inputs + outputs] = &results[outputs].tensor;
    }
    with.window.tie_rule = steps->tie_rule;
    clpool_status status = ok ? steps->enqueue(&with) : CLPOOL_OK;
    ok = ok && succeeded(status);
    for (int i = 0; i < outputs; i++) {
        ok = ok && download_array(with.runtime, &results[i]) &&
             matches(&results[i], &test->known[steps->outputs[i]], steps->outputs[i]);
        array_free(&results[i]);
    }
    return ok ? RIGHT : status == CLPOOL_UNSUPPORTED ? UNSUITED : WRONG;
}

verdict run_trial(clpool_runtime *runtime, const known_case *test, const char *operation,
                  const char *variant) {
    call with = {.runtime = runtime, .window = test->window, .launch = {.variant = variant}};
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (strcmp(recipes[i].operation, operation) == 0)
            return follow(&recipes[i], test, with);
    record_failure("the self-test knows no answer for this operation");
    return UNSUITED;
}
