/* The search for PyTorch settings that give a window's values.
 *
 * Two windows give the same values when each output has the same real cells and the same divisor.
 * Both are products over the axes, so each axis is fitted alone, once for every choice of what
 * PyTorch sets for all axes together: ceil_mode and the way to divide. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/frameworks.h"
#include "core/window.h"

/* Ordinary windows take a few steps at any input size. Only long axes on which nearly every window
 * is cut short by an edge leave many settings to try. */
#define MAX_STEPS ((int64_t)1 << 23)

/* What the divisor counts along an axis. */
typedef enum counting {
    COUNT_PADDED = CLPOOL_DIVIDE_PADDED,
    COUNT_REAL = CLPOOL_DIVIDE_REAL,
    COUNT_WINDOW = CLPOOL_DIVIDE_WINDOW,
    COUNT_NOTHING, /* a maximum, or one divisor for all windows */
} counting;

/* One window along one axis: its real cells, and its factor of the divisor. */
typedef struct span {
    int64_t first, cells, count;
} span;

typedef struct search {
    clpool_pool_kind kind;
    int rank;
    const clp_layer *layer;
    clpool_axis wanted[CLPOOL_MAX_WINDOW_RANK];
    counting wanted_counting;
    int64_t wanted_divisor; /* of the first window */
    bool keep_geometry;     /* try only the caller's size, stride, dilation and low padding */
    clpool_rounding rounding;
    counting counting;
    clpool_axis found[CLPOOL_MAX_WINDOW_RANK];
    int64_t steps;
} search;

static bool is_uneven(const clpool_axis *axis) {
    return axis->stride == 0;
}

/* How many of the window's slots lie before `position`. */
static int64_t slots_before(const clpool_axis *axis, int64_t start, int64_t position) {
    return clp_min(clp_max(clp_ceil_div(position - start, axis->dilation), 0), axis->size);
}

static span span_at(const clpool_axis *axis, counting counted, int64_t i) {
    span result;
    int64_t padded, whole;
    if (is_uneven(axis)) {
        result.first = i * axis->input / axis->output;
        result.cells = clp_ceil_div((i + 1) * axis->input, axis->output) - result.first;
        padded = whole = result.cells;
    } else {
        int64_t start = i * axis->stride - axis->pad_low;
        int64_t skipped = slots_before(axis, start, 0);
        result.first = start + skipped * axis->dilation;
        result.cells = slots_before(axis, start, axis->input) - skipped;
        padded = slots_before(axis, start, axis->input + axis->pad_high);
        whole = axis->size;
    }
    const int64_t counts[] = {[COUNT_PADDED] = padded,
                              [COUNT_REAL] = result.cells,
                              [COUNT_WINDOW] = whole,
                              [COUNT_NOTHING] = 1};
    result.count = counts[counted];
    return result;
}

static int64_t first_divisor(int rank, const clpool_axis *axes, counting counted) {
    int64_t product = 1;
    for (int i = 0; i < rank; i++)
        product *= span_at(&axes[i], counted, 0).count;
    return product;
}

/* The last window of the run, from window i on, that no edge cuts short; i if there is none. */
static int64_t end_of_whole_windows(const clpool_axis *axis, int64_t i) {
    if (is_uneven(axis))
        return axis->output - 1;
    if (i * axis->stride < axis->pad_low)
        return i;
    int64_t room = axis->input + axis->pad_low - (axis->size - 1) * axis->dilation - 1;
    return clp_max(clp_min(clp_floor_div(room, axis->stride), axis->output - 1), i);
}

/* Whole windows drift apart steadily if at all, so the two ends of a run stand for all of it. */
static int64_t next_to_compare(const clpool_axis *a, const clpool_axis *b, int64_t i) {
    return clp_max(clp_min(end_of_whole_windows(a, i), end_of_whole_windows(b, i)), i + 1);
}

static bool out_of_steps(search *state) {
    return ++state->steps > MAX_STEPS;
}

static bool has_empty_window(search *state, const clpool_axis *axis) {
    for (int64_t i = 0; i < axis->output && !out_of_steps(state);
         i = next_to_compare(axis, axis, i))
        if (span_at(axis, COUNT_REAL, i).cells == 0)
            return true;
    return false;
}

/* The same cells, and counts in proportion: the first window's divisor settles the scale. */
static bool matches(search *state, const clpool_axis *wanted, const clpool_axis *tried) {
    if (tried->output != wanted->output)
        return false;
    int64_t wanted_scale = span_at(wanted, state->wanted_counting, 0).count;
    int64_t tried_scale = span_at(tried, state->counting, 0).count;
    for (int64_t i = 0; i < wanted->output; i = next_to_compare(wanted, tried, i)) {
        span a = span_at(wanted, state->wanted_counting, i);
        span b = span_at(tried, state->counting, i);
        if (out_of_steps(state) || a.first != b.first || a.cells != b.cells ||
            (a.cells > 1 && wanted->dilation != tried->dilation) ||
            a.count * tried_scale != b.count * wanted_scale)
            return false;
    }
    return true;
}

static void store_axis(const clpool_axis *axis, int i, clpool_window *window) {
    window->size[i] = axis->size;
    window->stride[i] = axis->stride;
    window->dilation[i] = axis->dilation;
    window->pad_low[i] = window->pad_high[i] = axis->pad_low;
}

/* Lays the settings over axis i as PyTorch would, into state->found[i]. */
static bool try_settings(search *state, int i, const clpool_axis *settings) {
    clpool_window window = {
        .rank = 1, .rounding = state->rounding, .empty_rule = CLPOOL_EMPTY_ALLOW};
    store_axis(settings, 0, &window);
    clpool_axis *tried = &state->found[i];
    tried->output = 0;
    unsigned used =
        (settings->pad_low ? CLP_PADDING : 0) | (settings->dilation > 1 ? CLP_DILATION : 0);
    return !out_of_steps(state) && !(used & ~state->layer->has) &&
           clpool_window_axes(&window, &state->wanted[i].input, tried) == CLPOOL_OK &&
           !clp_broken_demand(state->layer, tried) && matches(state, &state->wanted[i], tried);
}

/* Tries `size`, or with 0 the smallest that reaches the first window's last cell. Once that cell is
 * the input's last, larger sizes hold the same cells and only make fewer windows. */
static bool fit_size(search *state, int i, clpool_axis settings, int64_t size) {
    const clpool_axis *wanted = &state->wanted[i];
    span head = span_at(wanted, COUNT_REAL, 0);
    int64_t last = head.first + (head.cells - 1) * wanted->dilation;
    int64_t smallest = (last + settings.pad_low) / settings.dilation + 1;
    bool may_grow = !size && last + settings.dilation >= wanted->input;
    settings.size = size ? size : clp_max(smallest, 2 * settings.pad_low);
    if (settings.stride == 0)
        settings.stride =
            clp_max((settings.size - 1) * settings.dilation + 1, wanted->input + settings.pad_low);
    for (; !try_settings(state, i, &settings); settings.size++)
        if (!may_grow || state->found[i].output <= wanted->output)
            return false;
    return true;
}

/* A window whose first real cell is a dilation or more into the input starts at that cell. Two such
 * windows fix the stride, and one fixes the padding; what is not fixed is tried in full. */
static bool fit_stride_and_padding(search *state, int i, int64_t dilation, int64_t size) {
    const clpool_axis *wanted = &state->wanted[i];
    int64_t gaps = wanted->output - 1;
    int64_t last_start = span_at(wanted, COUNT_REAL, gaps).first;
    int64_t start_before = gaps ? span_at(wanted, COUNT_REAL, gaps - 1).first : 0;
    int64_t most_padding = size ? size / 2 : 2 * wanted->input;
    int64_t stride = gaps > 0, last_stride = gaps ? (last_start + most_padding) / gaps : 0;
    if (start_before >= dilation)
        stride = clp_max(last_stride = clp_min(last_start - start_before, last_stride), 1);
    for (; stride <= last_stride && !out_of_steps(state); stride++) {
        int64_t least_padding = gaps * stride - last_start;
        int64_t last_padding = last_start >= dilation ? least_padding : most_padding;
        for (int64_t pad = clp_max(least_padding, 0); pad <= last_padding && !out_of_steps(state);
             pad++) {
            clpool_axis settings = {.stride = stride, .dilation = dilation, .pad_low = pad};
            if (fit_size(state, i, settings, size))
                return true;
        }
    }
    return false;
}

/* Fits axis i with windows of `size` slots, or of any size if that is 0. */
static bool fit_axis(search *state, int i, int64_t size) {
    const clpool_axis *wanted = &state->wanted[i];
    if (!is_uneven(wanted) && (!size || size == wanted->size) && try_settings(state, i, wanted))
        return true;
    if (state->keep_geometry)
        return false;
    /* Windows of one real cell do not show their dilation. Within PyTorch's padding limit, such a
     * cell can lie past the input's first only if a single step from the padding lands on it. */
    const int64_t dilations[] = {1, wanted->dilation, span_at(wanted, COUNT_REAL, 0).first + 1};
    for (size_t d = 0; d < CLP_COUNT(dilations); d++)
        if ((d == 0 || (dilations[d] > 1 && (state->layer->has & CLP_DILATION))) &&
            fit_stride_and_padding(state, i, dilations[d], size))
            return true;
    return false;
}

static bool fit_axes(search *state) {
    for (int i = 0; i < state->rank; i++)
        if (!fit_axis(state, i, 0))
            return false;
    return true;
}

/* Fits the axes from i on with sizes whose product is `cells`. */
static bool fit_product(search *state, int i, int64_t cells) { // NOLINT(misc-no-recursion)
    if (i == state->rank - 1)
        return fit_axis(state, i, cells);
    for (int64_t low = 1; low * low <= cells && !out_of_steps(state); low++) {
        int64_t high = cells / low;
        if (low * high == cells && ((fit_axis(state, i, low) && fit_product(state, i + 1, high)) ||
                                    (fit_axis(state, i, high) && fit_product(state, i + 1, low))))
            return true;
    }
    return false;
}

static bool fit_counting(search *state) {
    int64_t divisor = state->wanted_divisor;
    if (state->counting == COUNT_NOTHING)
        return fit_axes(state);
    int64_t real = first_divisor(state->rank, state->wanted, COUNT_REAL);
    if (state->counting == COUNT_REAL)
        return real == divisor && fit_axes(state);
    if (state->kind == CLPOOL_POOL_LP) {
        /* Without padding, PyTorch scales the first window's sum by its slots over its cells. */
        int64_t scaled = clp_window_cells(state->rank, state->wanted) * real;
        return divisor > 0 && scaled % divisor == 0 && scaled / divisor <= INT32_MAX &&
               fit_product(state, 0, scaled / divisor);
    }
    return divisor > 0 &&
           (state->keep_geometry ? fit_axes(state) : fit_product(state, 0, divisor)) &&
           first_divisor(state->rank, state->found, COUNT_PADDED) == divisor;
}

/* The ways to divide that the layer has, the plainest first. */
static size_t list_countings(const search *state, counting *countings) {
    size_t count = 0;
    bool fixed = state->wanted_counting == COUNT_NOTHING;
    bool overrides = state->kind != CLPOOL_POOL_LP && state->rank > 1;
    if (state->kind == CLPOOL_POOL_MAX || (fixed && overrides)) {
        countings[count++] = COUNT_NOTHING;
        return count;
    }
    countings[count++] = COUNT_PADDED;
    if (state->kind != CLPOOL_POOL_LP)
        countings[count++] = COUNT_REAL;
    if (overrides)
        countings[count++] = COUNT_NOTHING;
    return count;
}

static bool find_sliding(search *state, clpool_window *equivalent) {
    counting countings[3];
    size_t count = list_countings(state, countings);
    for (size_t i = 0; i < 2 * count; i++) {
        state->counting = countings[i / 2];
        state->rounding = i % 2 ? CLPOOL_ROUND_UP : CLPOOL_ROUND_DOWN;
        if (!fit_counting(state))
            continue;
        *equivalent = (clpool_window){.rank = state->rank, .rounding = state->rounding};
        for (int axis = 0; axis < state->rank; axis++)
            store_axis(&state->found[axis], axis, equivalent);
        if (state->counting == COUNT_REAL)
            equivalent->divisor_rule = CLPOOL_DIVIDE_REAL;
        if (state->counting == COUNT_NOTHING && state->kind != CLPOOL_POOL_MAX)
            equivalent->divisor = state->wanted_divisor;
        return true;
    }
    return false;
}

static bool find_adaptive(search *state, clpool_window *equivalent) {
    bool divides = state->kind != CLPOOL_POOL_MAX;
    state->counting = divides ? COUNT_REAL : COUNT_NOTHING;
    if (!(state->layer->has & CLP_ADAPTIVE) ||
        first_divisor(state->rank, state->wanted, state->counting) != state->wanted_divisor)
        return false;
    clpool_window window = {.rank = state->rank, .placement = CLPOOL_ADAPTIVE};
    int64_t input_size[CLPOOL_MAX_WINDOW_RANK];
    for (int i = 0; i < state->rank; i++) {
        window.adaptive_output[i] = state->wanted[i].output;
        input_size[i] = state->wanted[i].input;
    }
    if (clpool_window_axes(&window, input_size, state->found) != CLPOOL_OK)
        return false;
    for (int i = 0; i < state->rank; i++)
        if (!matches(state, &state->wanted[i], &state->found[i]))
            return false;
    *equivalent = window;
    return true;
}

/* Prefers the answer that looks most like the question. */
static bool find(search *state, clpool_placement placement, clpool_window *equivalent) {
    if (placement != CLPOOL_SLIDING && find_adaptive(state, equivalent))
        return true;
    state->keep_geometry = true;
    if (find_sliding(state, equivalent))
        return true;
    state->keep_geometry = false;
    return find_sliding(state, equivalent) || find_adaptive(state, equivalent);
}

static clpool_status check_searchable(search *state, const clpool_window *window) {
    if (state->kind == CLPOOL_POOL_LP && window->lp_rule == CLPOOL_LP_NORM)
        return CLP_FAIL(CLPOOL_UNSUPPORTED,
                        "PyTorch's Lp pooling raises x to the power p, not |x| as a norm does");
    for (int i = 0; i < state->rank; i++) {
        if (state->wanted[i].output == 0)
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "pooled axis %d has no outputs, which PyTorch refuses", i);
        if (has_empty_window(state, &state->wanted[i]))
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "a window on pooled axis %d has no real cell, for which PyTorch has no "
                            "sound answer",
                            i);
    }
    /* This keeps products of counts in range. */
    if (state->kind != CLPOOL_POOL_MAX &&
        (clp_window_cells(state->rank, state->wanted) > INT32_MAX || window->divisor > INT32_MAX))
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "the search for PyTorch settings takes windows and divisors below 2^31");
    return CLPOOL_OK;
}

static clpool_status explain_failure(search *state) {
    if (state->steps > MAX_STEPS)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "too many PyTorch settings are left to try, because the "
                                          "edges cut nearly every window short");
    state->wanted_counting = state->counting = COUNT_NOTHING;
    unsigned roundings = 1U << CLPOOL_ROUND_DOWN | 1U << CLPOOL_ROUND_UP;
    for (int i = 0; i < state->rank; i++) {
        unsigned fitting = 0;
        for (int rounding = CLPOOL_ROUND_DOWN; rounding <= CLPOOL_ROUND_UP; rounding++) {
            state->rounding = (clpool_rounding)rounding;
            fitting |= (unsigned)fit_axis(state, i, 0) << rounding;
        }
        if (!fitting)
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "no size, stride, padding and dilation that PyTorch accepts put the "
                            "same cells in the windows of pooled axis %d",
                            i);
        roundings &= fitting;
    }
    if (!roundings)
        return CLP_FAIL(CLPOOL_UNSUPPORTED,
                        "one axis needs ceil_mode and another must not have it, but PyTorch sets "
                        "it for all");
    return CLP_FAIL(CLPOOL_UNSUPPORTED,
                    "PyTorch can pool the same cells, but not with the same "
                    "divisors%s",
                    state->rank == 1 ? " (its 1-D layers have no divisor_override)" : "");
}

clpool_status clpool_pytorch_equivalent(clpool_pool_kind kind, const clpool_window *window,
                                        const int64_t *input_size, clpool_window *equivalent) {
    const clp_framework *pytorch;
    search state = {.kind = kind};
    CLP_TRY(clp_find_framework(CLPOOL_PYTORCH, kind, &pytorch));
    CLP_TRY(clpool_window_axes(window, input_size, state.wanted));
    if (!equivalent)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "equivalent is NULL");
    state.rank = window->rank;
    state.layer =
        clp_find_layer(pytorch, kind == CLPOOL_POOL_SUM ? CLPOOL_POOL_AVG : kind, state.rank);
    CLP_TRY(check_searchable(&state, window));

    int64_t fixed = kind == CLPOOL_POOL_MAX || kind == CLPOOL_POOL_SUM ? 1 : window->divisor;
    state.wanted_counting = fixed ? COUNT_NOTHING : (counting)window->divisor_rule;
    state.wanted_divisor =
        fixed ? fixed : first_divisor(state.rank, state.wanted, state.wanted_counting);
    return find(&state, window->placement, equivalent) ? CLPOOL_OK : explain_failure(&state);
}
