/* The search for PyTorch settings that give a window's values.
 *
 * Two windows give the same values when each output has the same real cells and the same divisor.
 * Both are products over the axes, so each axis is fitted alone, once for every choice of what
 * PyTorch sets for all axes together: ceil_mode and the way to divide. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/frameworks_fit.h"
#include "core/window.h"

/* Ordinary windows take a few steps at any input size. Only long axes on which nearly every window
 * is cut short by an edge leave many settings to try. */
#define MAX_STEPS ((int64_t)1 << 23)

static bool fit_axes(clp_search *state) {
    for (int i = 0; i < state->rank; i++)
        if (!clp_fit_axis(state, i, 0))
            return false;
    return true;
}

/* Fits the axes from i on with sizes whose product is `cells`. */
static bool fit_product(clp_search *state, int i, int64_t cells) {
    if (i == state->rank - 1)
        return clp_fit_axis(state, i, cells);
    for (int64_t low = 1; low * low <= cells && !clp_out_of_steps(state); low++) {
        int64_t high = cells / low;
        if (low * high == cells &&
            ((clp_fit_axis(state, i, low) && fit_product(state, i + 1, high)) ||
             (clp_fit_axis(state, i, high) && fit_product(state, i + 1, low))))
            return true;
    }
    return false;
}

static bool fit_counting(clp_search *state) {
    int64_t divisor = state->wanted_divisor;
    if (state->counting == CLP_COUNT_NOTHING)
        return fit_axes(state);
    int64_t real = clp_first_divisor(state->rank, state->wanted, CLP_COUNT_REAL);
    if (state->counting == CLP_COUNT_REAL)
        return real == divisor && fit_axes(state);
    if (state->kind == CLPOOL_POOL_LP) {
        /* Without padding, PyTorch scales the first window's sum by its slots over its cells. */
        int64_t scaled = clp_window_cells(state->rank, state->wanted) * real;
        return scaled % divisor == 0 && scaled / divisor <= INT32_MAX &&
               fit_product(state, 0, scaled / divisor);
    }
    return divisor > 0 &&
           (state->keep_geometry ? fit_axes(state) : fit_product(state, 0, divisor)) &&
           clp_first_divisor(state->rank, state->found, CLP_COUNT_PADDED) == divisor;
}

/* The ways to divide that the layer has, the plainest first. */
static size_t list_countings(const clp_search *state, clp_counting *countings) {
    size_t count = 0;
    bool fixed = state->wanted_counting == CLP_COUNT_NOTHING;
    bool overrides = state->kind != CLPOOL_POOL_LP && state->rank > 1;
    if (state->kind == CLPOOL_POOL_MAX || (fixed && overrides)) {
        countings[count++] = CLP_COUNT_NOTHING;
        return count;
    }
    countings[count++] = CLP_COUNT_PADDED;
    if (state->kind != CLPOOL_POOL_LP)
        countings[count++] = CLP_COUNT_REAL;
    if (overrides)
        countings[count++] = CLP_COUNT_NOTHING;
    return count;
}

static bool find_sliding(clp_search *state, clpool_window *equivalent) {
    clp_counting countings[3];
    size_t count = list_countings(state, countings);
    for (size_t i = 0; i < 2 * count; i++) {
        state->counting = countings[i / 2];
        state->rounding = i % 2 ? CLPOOL_ROUND_UP : CLPOOL_ROUND_DOWN;
        if (!fit_counting(state))
            continue;
        *equivalent = (clpool_window){.rank = state->rank, .rounding = state->rounding};
        for (int axis = 0; axis < state->rank; axis++)
            clp_store_axis(&state->found[axis], axis, equivalent);
        if (state->counting == CLP_COUNT_REAL)
            equivalent->divisor_rule = CLPOOL_DIVIDE_REAL;
        if (state->counting == CLP_COUNT_NOTHING && state->kind != CLPOOL_POOL_MAX)
            equivalent->divisor = state->wanted_divisor;
        return true;
    }
    return false;
}

static bool find_adaptive(clp_search *state, clpool_window *equivalent) {
    bool divides = state->kind != CLPOOL_POOL_MAX;
    state->counting = divides ? CLP_COUNT_REAL : CLP_COUNT_NOTHING;
    if (!(state->layer->has & CLP_ADAPTIVE) ||
        clp_first_divisor(state->rank, state->wanted, state->counting) != state->wanted_divisor)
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
        if (!clp_axis_matches(state, &state->wanted[i], &state->found[i]))
            return false;
    *equivalent = window;
    return true;
}

/* Prefers the answer that looks most like the question. */
static bool find(clp_search *state, clpool_placement placement, clpool_window *equivalent) {
    if (placement != CLPOOL_SLIDING && find_adaptive(state, equivalent))
        return true;
    state->keep_geometry = true;
    if (find_sliding(state, equivalent))
        return true;
    state->keep_geometry = false;
    return find_sliding(state, equivalent) || find_adaptive(state, equivalent);
}

/* The divisor of every window, or 0 if the divisor rule decides. */
static int64_t fixed_divisor(clpool_pool_kind kind, const clpool_window *window) {
    if (kind == CLPOOL_POOL_AVG)
        return window->divisor;
    return kind == CLPOOL_POOL_LP ? 0 : 1;
}

static clpool_status check_searchable(clp_search *state, const clpool_window *window) {
    if (state->kind == CLPOOL_POOL_LP && window->lp_rule == CLPOOL_LP_NORM)
        return CLP_FAIL(CLPOOL_UNSUPPORTED,
                        "PyTorch's Lp pooling raises x to the power p, not |x| as a norm does");
    for (int i = 0; i < state->rank; i++) {
        if (state->wanted[i].output == 0)
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "pooled axis %d has no outputs, which PyTorch refuses", i);
        if (clp_has_empty_window(state, &state->wanted[i]))
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "a window on pooled axis %d has no real cell, for which PyTorch has no "
                            "sound answer",
                            i);
    }
    /* This keeps products of counts in range. */
    if (state->kind != CLPOOL_POOL_MAX &&
        (clp_window_cells(state->rank, state->wanted) > INT32_MAX ||
         fixed_divisor(state->kind, window) > INT32_MAX))
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "the search for PyTorch settings takes windows and divisors below 2^31");
    return CLPOOL_OK;
}

static clpool_status explain_failure(clp_search *state) {
    if (clp_out_of_steps(state))
        return CLP_FAIL(CLPOOL_TOO_LARGE, "too many PyTorch settings are left to try, because the "
                                          "edges cut nearly every window short");
    state->wanted_counting = state->counting = CLP_COUNT_NOTHING;
    unsigned roundings = 1U << CLPOOL_ROUND_DOWN | 1U << CLPOOL_ROUND_UP;
    for (int i = 0; i < state->rank; i++) {
        unsigned fitting = 0;
        for (int rounding = CLPOOL_ROUND_DOWN; rounding <= CLPOOL_ROUND_UP; rounding++) {
            state->rounding = (clpool_rounding)rounding;
            fitting |= (unsigned)clp_fit_axis(state, i, 0) << rounding;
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
                    state->rank == 1 && state->kind != CLPOOL_POOL_LP
                        ? " (its 1-D layers have no divisor_override)"
                        : "");
}

clpool_status clp_search_equivalent(clpool_pool_kind kind, const clpool_window *window,
                                    const int64_t *input_size, int64_t steps,
                                    clpool_window *equivalent) {
    const clp_framework *pytorch;
    clp_search state = {.kind = kind, .steps_left = steps};
    CLP_TRY(clp_find_framework(CLPOOL_PYTORCH, kind, &pytorch));
    CLP_TRY(clpool_window_axes(window, input_size, state.wanted));
    if (!equivalent)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "equivalent is NULL");
    if (window->placement == CLPOOL_FRACTIONAL)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "the presets cover no fractional windows");
    state.rank = window->rank;
    state.layer =
        clp_find_layer(pytorch, kind == CLPOOL_POOL_SUM ? CLPOOL_POOL_AVG : kind, state.rank);
    CLP_TRY(check_searchable(&state, window));

    int64_t fixed = fixed_divisor(kind, window);
    state.wanted_counting = fixed ? CLP_COUNT_NOTHING : (clp_counting)window->divisor_rule;
    state.wanted_divisor =
        fixed ? fixed : clp_first_divisor(state.rank, state.wanted, state.wanted_counting);
    return find(&state, window->placement, equivalent) ? CLPOOL_OK : explain_failure(&state);
}

clpool_status clpool_pytorch_equivalent(clpool_pool_kind kind, const clpool_window *window,
                                        const int64_t *input_size, clpool_window *equivalent) {
    return clp_search_equivalent(kind, window, input_size, MAX_STEPS, equivalent);
}
