/* Fits PyTorch's sliding windows to the cells that are wanted along one axis. */
#include "core/frameworks_fit.h"

#include "core/arithmetic.h"

/* One window along one axis: its real cells, and its factor of the divisor. */
typedef struct span {
    int64_t first, cells, count;
} span;

static bool is_uneven(const clpool_axis *axis) {
    return axis->stride == 0 && axis->output > 0;
}

/* How many of the window's slots lie before `position`. */
static int64_t slots_before(const clpool_axis *axis, int64_t start, int64_t position) {
    return clp_min(clp_max(clp_ceil_div(position - start, axis->dilation), 0), axis->size);
}

static span span_at(const clpool_axis *axis, clp_counting counted, int64_t i) {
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
    const int64_t counts[] = {[CLP_COUNT_PADDED] = padded,
                              [CLP_COUNT_REAL] = result.cells,
                              [CLP_COUNT_WINDOW] = whole,
                              [CLP_COUNT_NOTHING] = 1};
    result.count = counts[counted];
    return result;
}

int64_t clp_first_divisor(int rank, const clpool_axis *axes, clp_counting counted) {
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

bool clp_out_of_steps(clp_search *state) {
    return --state->steps_left < 0;
}

bool clp_has_empty_window(clp_search *state, const clpool_axis *axis) {
    for (int64_t i = 0; i < axis->output && !clp_out_of_steps(state);
         i = next_to_compare(axis, axis, i))
        if (span_at(axis, CLP_COUNT_REAL, i).cells == 0)
            return true;
    return false;
}

bool clp_axis_matches(clp_search *state, const clpool_axis *wanted, const clpool_axis *tried) {
    if (tried->output != wanted->output)
        return false;
    int64_t wanted_scale = span_at(wanted, state->wanted_counting, 0).count;
    int64_t tried_scale = span_at(tried, state->counting, 0).count;
    /* Uneven windows may change length anywhere, which a fixed divisor does not follow. */
    bool every = is_uneven(tried) && (state->wanted_counting == CLP_COUNT_NOTHING) !=
                                         (state->counting == CLP_COUNT_NOTHING);
    for (int64_t i = 0; i < wanted->output; i = every ? i + 1 : next_to_compare(wanted, tried, i)) {
        span a = span_at(wanted, state->wanted_counting, i);
        span b = span_at(tried, state->counting, i);
        if (clp_out_of_steps(state) || a.first != b.first || a.cells != b.cells ||
            (a.cells > 1 && wanted->dilation != tried->dilation) ||
            a.count * tried_scale != b.count * wanted_scale)
            return false;
    }
    return true;
}

void clp_store_axis(const clpool_axis *axis, int i, clpool_window *window) {
    window->size[i] = axis->size;
    window->stride[i] = axis->stride;
    window->dilation[i] = axis->dilation;
    window->pad_low[i] = window->pad_high[i] = axis->pad_low;
}

/* Lays the settings over axis i as PyTorch would, into state->found[i]. */
static bool try_settings(clp_search *state, int i, const clpool_axis *settings) {
    clpool_window window = {
        .rank = 1, .rounding = state->rounding, .empty_rule = CLPOOL_EMPTY_ALLOW};
    clp_store_axis(settings, 0, &window);
    clpool_axis *tried = &state->found[i];
    tried->output = 0;
    unsigned used =
        (settings->pad_low ? CLP_PADDING : 0) | (settings->dilation > 1 ? CLP_DILATION : 0);
    return !clp_out_of_steps(state) && !(used & ~state->layer->has) &&
           clpool_window_axes(&window, &state->wanted[i].input, tried) == CLPOOL_OK &&
           !clp_broken_demand(state->layer, tried) &&
           clp_axis_matches(state, &state->wanted[i], tried);
}

/* Tries `size`, or with 0 the smallest that reaches the first window's last cell. Once that cell is
 * the input's last, larger sizes hold the same cells and only make fewer windows. */
static bool fit_size(clp_search *state, int i, clpool_axis settings, int64_t size) {
    const clpool_axis *wanted = &state->wanted[i];
    span head = span_at(wanted, CLP_COUNT_REAL, 0);
    int64_t last = head.first + (head.cells - 1) * wanted->dilation;
    int64_t smallest = (last + settings.pad_low) / settings.dilation + 1;
    bool may_grow = !size && last + settings.dilation >= wanted->input;
    settings.size = size ? size : clp_max(smallest, 2 * settings.pad_low);
    if (settings.size - 1 > CLPOOL_MAX_EXTENT / settings.dilation)
        return false;
    if (settings.stride == 0) /* a lone window: any stride that leaves no room for a second */
        settings.stride =
            clp_max((settings.size - 1) * settings.dilation + 1, wanted->input + settings.pad_low);
    for (; !try_settings(state, i, &settings); settings.size++)
        if (!may_grow || state->found[i].output <= wanted->output)
            return false;
    return true;
}

/* A window whose first real cell is a dilation or more into the input starts at that cell. Two such
 * windows fix the stride, and one fixes the padding; what is not fixed is tried in full. */
static bool fit_stride_and_padding(clp_search *state, int i, int64_t dilation, int64_t size) {
    const clpool_axis *wanted = &state->wanted[i];
    int64_t gaps = wanted->output - 1;
    int64_t last_start = span_at(wanted, CLP_COUNT_REAL, gaps).first;
    int64_t start_before = gaps ? span_at(wanted, CLP_COUNT_REAL, gaps - 1).first : 0;
    int64_t most_padding = size ? size / 2 : 2 * wanted->input;
    int64_t stride = gaps > 0, last_stride = gaps ? (last_start + most_padding) / gaps : 0;
    if (start_before >= dilation)
        stride = last_stride = last_start - start_before;
    if (gaps && stride < 1)
        return false;
    for (; stride <= last_stride && !clp_out_of_steps(state); stride++) {
        int64_t least_padding = gaps * stride - last_start;
        int64_t last_padding = last_start >= dilation ? least_padding : most_padding;
        for (int64_t pad = clp_max(least_padding, 0);
             pad <= last_padding && !clp_out_of_steps(state); pad++) {
            clpool_axis settings = {.stride = stride, .dilation = dilation, .pad_low = pad};
            if (fit_size(state, i, settings, size))
                return true;
        }
    }
    return false;
}

bool clp_fit_axis(clp_search *state, int i, int64_t size) {
    const clpool_axis *wanted = &state->wanted[i];
    if (!is_uneven(wanted) && (!size || size == wanted->size) && try_settings(state, i, wanted))
        return true;
    if (state->keep_geometry)
        return false;
    /* Windows of one real cell do not show their dilation. Within PyTorch's padding limit, such a
     * cell can lie past the input's first only if a single step from the padding lands on it. */
    const int64_t dilations[] = {1, wanted->dilation, span_at(wanted, CLP_COUNT_REAL, 0).first + 1};
    for (size_t d = 0; d < CLP_COUNT(dilations); d++)
        if ((d == 0 || (dilations[d] > 1 && (state->layer->has & CLP_DILATION))) &&
            fit_stride_and_padding(state, i, dilations[d], size))
            return true;
    return false;
}
