#include "reference/geometry.h"

/* One window along one axis: `taps` positions from `start`, a dilation apart. */
typedef struct {
    int64_t start, taps;
} span;

static int64_t extent_of(const ref_axis *axis) {
    return (axis->size - 1) * axis->dilation + 1;
}

static double rounded(const ref_axis *axis, double number) {
    return ref_round(axis->sample_type, ref_real(number)).real;
}

static int64_t fractional_start(const ref_axis *axis, int64_t i) {
    int64_t last = axis->input - axis->size;
    if (i == axis->output - 1)
        return last;
    double step =
        rounded(axis, rounded(axis, (double)last) / rounded(axis, (double)axis->output - 1));
    double place = rounded(axis, rounded(axis, (double)i) + axis->sample);
    int64_t start =
        (int64_t)rounded(axis, place * step) - (int64_t)rounded(axis, axis->sample * step);
    return start < last ? start : last;
}

void ref_take_samples(ref_geometry *geometry, const ref_tensor *samples, int64_t plane) {
    int rank = geometry->window.rank;
    for (int a = 0; a < rank; a++) {
        geometry->axes[a].sample = ref_get(samples, plane * rank + (rank == 2 ? 1 - a : a)).real;
        geometry->axes[a].sample_type = samples->view.dtype;
    }
}

static span span_of(const clpool_window *window, const ref_axis *axis, int64_t i) {
    if (window->placement == CLPOOL_SLIDING)
        return (span){i * axis->stride - axis->pad_low, axis->size};
    if (window->placement == CLPOOL_FRACTIONAL)
        return (span){fractional_start(axis, i), axis->size};
    int64_t start = i * axis->input / axis->output;
    int64_t end = ((i + 1) * axis->input + axis->output - 1) / axis->output;
    return (span){start, end - start};
}

static bool has_padding(const clpool_window *window) {
    for (int a = 0; a < window->rank; a++)
        if (window->pad_low[a] || window->pad_high[a])
            return true;
    return false;
}

static int64_t count_windows(const clpool_window *window, const ref_axis *axis) {
    bool round_up = window->padding == CLPOOL_PAD_EXPLICIT && window->rounding == CLPOOL_ROUND_UP;
    int64_t room = axis->pad_low + axis->input + axis->pad_high + (round_up ? axis->stride - 1 : 0);
    int64_t count = 0;
    while (count * axis->stride + extent_of(axis) <= room)
        count++;
    if (!round_up)
        return count;
    bool keep = window->ceil_rule == CLPOOL_CEIL_KEEP ||
                (window->ceil_rule == CLPOOL_CEIL_DROP_IF_PADDED && !has_padding(window));
    if (!keep && count > 0 && span_of(window, axis, count - 1).start >= axis->input)
        count--;
    return count == 0 && window->ceil_rule == CLPOOL_CEIL_AT_LEAST_ONE ? 1 : count;
}

static bool pads_to_same(const clpool_window *window) {
    return window->padding == CLPOOL_PAD_SAME || window->padding == CLPOOL_PAD_SAME_LOWER;
}

static ref_axis sliding_axis(const clpool_window *window, int a, int64_t input) {
    ref_axis axis = {.input = input,
                     .size = window->size[a],
                     .stride = window->stride[a],
                     .dilation = window->dilation[a] ? window->dilation[a] : 1,
                     .pad_low = window->pad_low[a],
                     .pad_high = window->pad_high[a]};
    if (axis.stride == 0)
        axis.stride = window->default_stride == CLPOOL_STRIDE_ONE ? 1 : axis.size;
    if (!pads_to_same(window)) {
        axis.output = count_windows(window, &axis);
        return axis;
    }
    axis.output = (input + axis.stride - 1) / axis.stride;
    int64_t missing = (axis.output - 1) * axis.stride + extent_of(&axis) - input;
    if (missing > 0) {
        axis.pad_low = window->padding == CLPOOL_PAD_SAME ? missing / 2 : missing - missing / 2;
        axis.pad_high = missing - axis.pad_low;
    }
    return axis;
}

static ref_axis adaptive_axis(const clpool_window *window, int a, int64_t input) {
    ref_axis axis = {.input = input, .output = 1, .size = window->size[a], .dilation = 1};
    if (window->placement != CLPOOL_GLOBAL)
        axis.output = window->adaptive_output[a] ? window->adaptive_output[a] : input;
    for (int64_t i = 0; i < axis.output; i++) {
        int64_t taps = span_of(window, &axis, i).taps;
        if (taps > axis.size)
            axis.size = taps;
    }
    return axis;
}

ref_geometry ref_lay_window(const clpool_window *window, const int64_t *input_size,
                            const int64_t *output_size) {
    ref_geometry geometry = {.window = *window, .cells = 1, .outputs = 1, .slots = 1};
    for (int a = 0; a < window->rank; a++) {
        ref_axis *axis = &geometry.axes[a];
        *axis = window->placement == CLPOOL_SLIDING ? sliding_axis(window, a, input_size[a])
                                                    : adaptive_axis(window, a, input_size[a]);
        if (output_size)
            axis->output = output_size[a];
        geometry.cells *= axis->input;
        geometry.outputs *= axis->output;
        geometry.slots *= axis->size;
    }
    return geometry;
}

int64_t ref_default_unpooled(const ref_geometry *geometry, int axis) {
    const ref_axis *laid = &geometry->axes[axis];
    if (pads_to_same(&geometry->window))
        return laid->output * laid->stride;
    return (laid->output - 1) * laid->stride + extent_of(laid) - laid->pad_low - laid->pad_high;
}

static void window_spans(const ref_geometry *geometry, int64_t output, span *spans) {
    for (int a = geometry->window.rank - 1; a >= 0; a--) {
        const ref_axis *axis = &geometry->axes[a];
        spans[a] = span_of(&geometry->window, axis, output % axis->output);
        output /= axis->output;
    }
}

static int64_t cell_under(const ref_geometry *geometry, const span *spans, int64_t slot) {
    int64_t cell = 0;
    int64_t weight = 1;
    for (int a = geometry->window.rank - 1; a >= 0; a--) {
        const ref_axis *axis = &geometry->axes[a];
        int64_t tap = slot % axis->size;
        int64_t coordinate = spans[a].start + tap * axis->dilation;
        if (tap >= spans[a].taps || coordinate < 0 || coordinate >= axis->input)
            return REF_NO_CELL;
        cell += coordinate * weight;
        weight *= axis->input;
        slot /= axis->size;
    }
    return cell;
}

int64_t ref_cell_at(const ref_geometry *geometry, int64_t output, int64_t slot) {
    if (slot < 0 || slot >= geometry->slots)
        return REF_NO_CELL;
    span spans[CLPOOL_MAX_WINDOW_RANK];
    window_spans(geometry, output, spans);
    return cell_under(geometry, spans, slot);
}

int64_t ref_slot_of(const ref_geometry *geometry, int64_t output, int64_t cell) {
    if (cell < 0 || cell >= geometry->cells)
        return REF_NO_CELL;
    span spans[CLPOOL_MAX_WINDOW_RANK];
    window_spans(geometry, output, spans);
    int64_t slot = 0;
    int64_t weight = 1;
    for (int a = geometry->window.rank - 1; a >= 0; a--) {
        const ref_axis *axis = &geometry->axes[a];
        int64_t coordinate = cell % axis->input, tap = 0;
        while (tap < spans[a].taps && spans[a].start + tap * axis->dilation != coordinate)
            tap++;
        if (tap == spans[a].taps)
            return REF_NO_CELL;
        slot += tap * weight;
        weight *= axis->size;
        cell /= axis->input;
    }
    return slot;
}

static span without_padding(span along, const ref_axis *axis) {
    for (; along.taps > 0 && along.start < 0; along.taps--)
        along.start += axis->dilation;
    while (along.taps > 0 && along.start + (along.taps - 1) * axis->dilation >= axis->input)
        along.taps--;
    return along;
}

int64_t ref_window_cells(const ref_geometry *geometry, int64_t output, int64_t *cells) {
    span spans[CLPOOL_MAX_WINDOW_RANK];
    window_spans(geometry, output, spans);
    int64_t count = 1;
    /* Each axis turns every entry into a run of them, from the back so that none is overwritten. */
    for (int a = 0; a < geometry->window.rank; a++) {
        const ref_axis axis = geometry->axes[a];
        span real = without_padding(spans[a], &axis);
        for (int64_t i = count - 1; i >= 0; i--) {
            int64_t cell = (a == 0 ? 0 : cells[i] * axis.input) + real.start;
            for (int64_t tap = 0; tap < real.taps; tap++)
                cells[i * real.taps + tap] = cell + tap * axis.dilation;
        }
        count *= real.taps;
    }
    return count;
}

static int64_t first_cell_of_row(const ref_geometry *geometry, int64_t row) {
    int64_t rows = geometry->axes[0].input;
    return row <= 0 ? 0 : row >= rows ? geometry->cells : row * (geometry->cells / rows);
}

/* The cells from the first row that this row of windows reaches to the last. */
static ref_range reach_of(const ref_geometry *geometry, int64_t row) {
    const ref_axis *axis = &geometry->axes[0];
    span down = span_of(&geometry->window, axis, row);
    int64_t last = down.start + (down.taps - 1) * axis->dilation;
    return (ref_range){first_cell_of_row(geometry, down.start),
                       first_cell_of_row(geometry, last + 1)};
}

ref_band ref_whole_plane(const ref_geometry *geometry) {
    return (ref_band){{0, geometry->outputs}, {0, geometry->cells}, {0, geometry->cells}};
}

ref_band ref_band_of(const ref_geometry *geometry, ref_range rows) {
    int64_t height = geometry->axes[0].output, width = geometry->outputs / height;
    ref_band band = ref_whole_plane(geometry);
    band.outputs = (ref_range){rows.first * width, rows.end * width};
    if (rows.first > 0) {
        band.settled.first = reach_of(geometry, rows.first - 1).end;
        int64_t first = reach_of(geometry, rows.first).first;
        band.cells.first = first < band.settled.first ? first : band.settled.first;
    }
    if (rows.end < height) {
        band.settled.end = reach_of(geometry, rows.end).first;
        int64_t end = reach_of(geometry, rows.end - 1).end;
        band.cells.end = end > band.settled.end ? end : band.settled.end;
    }
    return band;
}

int64_t ref_count_slots(const ref_geometry *geometry, int64_t output, clpool_divisor_rule rule) {
    span spans[CLPOOL_MAX_WINDOW_RANK];
    window_spans(geometry, output, spans);
    int64_t product = 1;
    for (int a = geometry->window.rank - 1; a >= 0; a--) {
        const ref_axis *axis = &geometry->axes[a];
        int64_t count = 0;
        for (int64_t tap = 0; tap < spans[a].taps; tap++) {
            int64_t coordinate = spans[a].start + tap * axis->dilation;
            if (rule == CLPOOL_DIVIDE_REAL)
                count += coordinate >= 0 && coordinate < axis->input;
            else if (rule == CLPOOL_DIVIDE_PADDED)
                count += coordinate < axis->input + axis->pad_high;
            else
                count++;
        }
        product *= count;
    }
    return product;
}
