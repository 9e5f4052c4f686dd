/* The state of a search for PyTorch settings, and its steps along one axis. */
#ifndef CLP_CORE_FRAMEWORKS_FIT_H
#define CLP_CORE_FRAMEWORKS_FIT_H

#include "core/frameworks.h"

/* What the divisor counts along an axis. */
typedef enum clp_counting {
    CLP_COUNT_PADDED = CLPOOL_DIVIDE_PADDED,
    CLP_COUNT_REAL = CLPOOL_DIVIDE_REAL,
    CLP_COUNT_WINDOW = CLPOOL_DIVIDE_WINDOW,
    CLP_COUNT_NOTHING, /* a maximum, or one divisor for all windows */
} clp_counting;

typedef struct clp_search {
    clpool_pool_kind kind;
    int rank;
    const clp_layer *layer;

    clpool_axis wanted[CLPOOL_MAX_WINDOW_RANK];
    clp_counting wanted_counting;
    int64_t wanted_divisor; /* of the first window */

    /* What is being tried. */
    bool keep_geometry; /* only the caller's size, stride, dilation and low padding */
    clpool_rounding rounding;
    clp_counting counting;

    clpool_axis found[CLPOOL_MAX_WINDOW_RANK];
    int64_t steps_left;
} clp_search;

/* Takes a step. Once they run out, nothing fits. */
bool clp_out_of_steps(clp_search *state);

int64_t clp_first_divisor(int rank, const clpool_axis *axes, clp_counting counted);

bool clp_has_empty_window(clp_search *state, const clpool_axis *axis);

/* The same cells, and counts in proportion: the first window's divisor settles the scale. */
bool clp_axis_matches(clp_search *state, const clpool_axis *wanted, const clpool_axis *tried);

/* Sets state->found[i] to matching windows of `size` slots, or of any size if that is 0. */
bool clp_fit_axis(clp_search *state, int i, int64_t size);

/* Writes a found axis as axis i of PyTorch's settings. */
void clp_store_axis(const clpool_axis *axis, int i, clpool_window *window);

/* clpool_pytorch_equivalent(), giving up after this many steps. */
clpool_status clp_search_equivalent(clpool_pool_kind kind, const clpool_window *window,
                                    const int64_t *input_size, int64_t steps,
                                    clpool_window *equivalent);

#endif
