#include "core/overlap.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"

enum {
    MAX_TERMS = 2 * CLPOOL_MAX_RANK + 1,
    SEARCH_STEPS = 1 << 14
};

/* The sums of step * k over terms, each k in 0..limit. Steps are distinct and descending. */
typedef struct sums {
    struct {
        int64_t step, limit;
    } terms[MAX_TERMS];
    int count;
    int steps_left;
} sums;

bool clp_may_overlap_itself(const clpool_tensor *tensor) {
    if (clp_tensor_span(tensor).end == 0)
        return false;
    int order[CLPOOL_MAX_RANK] = {0};
    clp_axes_by_stride(tensor, order);
    int64_t reach = 0;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        int axis = order[i];
        if (tensor->shape[axis] == 1)
            continue;
        int64_t stride = clp_abs(tensor->strides[axis]);
        if (stride <= reach)
            return true;
        reach += stride * (tensor->shape[axis] - 1);
    }
    return false;
}

clpool_status clp_check_operand(const char *name, const clpool_tensor *tensor, bool written) {
    CLP_TRY(clp_check_tensor(name, tensor));
    if (written && clp_may_overlap_itself(tensor))
        return CLP_FAIL(
            CLPOOL_OVERLAP,
            "the output %s is %s with strides %s, so its elements may overlap each other", name,
            clp_shape_text(tensor->rank, tensor->shape).text,
            clp_list_text(tensor->rank, tensor->strides).text);
    return CLPOOL_OK;
}

static void add_term(sums *s, int64_t step, int64_t limit) {
    if (step == 0 || limit == 0)
        return;
    int at = 0;
    while (at < s->count && s->terms[at].step > step)
        at++;
    if (at < s->count && s->terms[at].step == step) {
        s->terms[at].limit += limit;
        return;
    }
    for (int i = s->count++; i > at; i--)
        s->terms[i] = s->terms[i - 1];
    s->terms[at].step = step;
    s->terms[at].limit = limit;
}

static void add_tensor(sums *s, const clpool_tensor *tensor) {
    int64_t size = (int64_t)clpool_dtype_size(tensor->dtype);
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->shape[i] > 1)
            add_term(s, clp_abs(tensor->strides[i]) * size, tensor->shape[i] - 1);
    add_term(s, 1, size - 1);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is at most MAX_TERMS
static bool may_reach(sums *s, int first, int64_t target) {
    if (first == s->count)
        return target == 0;
    int64_t rest = 0, divisor = s->terms[first].step;
    for (int i = first + 1; i < s->count; i++) {
        rest += s->terms[i].step * s->terms[i].limit;
        divisor = clp_gcd(divisor, s->terms[i].step);
    }
    if (target % divisor != 0)
        return false;
    int64_t step = s->terms[first].step;
    int64_t last = clp_min(s->terms[first].limit, target / step);
    for (int64_t k = clp_max(0, clp_ceil_div(target - rest, step)); k <= last; k++)
        if (--s->steps_left < 0 || may_reach(s, first + 1, target - k * step))
            return true;
    return false;
}

/* A byte is shared if steps up from a's first byte and steps down from b's last one meet. */
bool clp_may_overlap(const clpool_tensor *a, int64_t a_address, const clpool_tensor *b,
                     int64_t b_address) {
    clp_span a_span = clp_tensor_span(a), b_span = clp_tensor_span(b);
    if (a_span.end == 0 || b_span.end == 0)
        return false;
    int64_t a_size = (int64_t)clpool_dtype_size(a->dtype);
    int64_t b_size = (int64_t)clpool_dtype_size(b->dtype);
    int64_t a_first = a_address + a_span.first * a_size, a_end = a_address + a_span.end * a_size;
    int64_t b_first = b_address + b_span.first * b_size, b_end = b_address + b_span.end * b_size;
    if (a_end <= b_first || b_end <= a_first)
        return false;
    sums s = {.steps_left = SEARCH_STEPS};
    add_tensor(&s, a);
    add_tensor(&s, b);
    return may_reach(&s, 0, b_end - 1 - a_first);
}
