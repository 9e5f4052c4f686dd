#include "ops/pool/problem.h"

#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/tensor.h"
#include "core/window.h"

#define SAME(a, b) _Static_assert((int)(a) == (int)(b), #a " must equal " #b)
SAME(TYPE_FLOAT32, CLPOOL_FLOAT32);
SAME(TYPE_FLOAT64, CLPOOL_FLOAT64);
SAME(TYPE_FLOAT16, CLPOOL_FLOAT16);
SAME(TYPE_BFLOAT16, CLPOOL_BFLOAT16);
SAME(TYPE_UINT8, CLPOOL_UINT8);
SAME(TYPE_INT8, CLPOOL_INT8);
SAME(TYPE_UINT16, CLPOOL_UINT16);
SAME(TYPE_INT32, CLPOOL_INT32);
SAME(TYPE_INT64, CLPOOL_INT64);
SAME(TYPE_INT16, CLPOOL_INT16);
SAME(TYPE_UINT32, CLPOOL_UINT32);
SAME(NAN_LAST, CLPOOL_NAN_LAST);
SAME(NAN_FIRST, CLPOOL_NAN_FIRST);
SAME(NAN_SKIP, CLPOOL_NAN_SKIP);
SAME(NAN_FIRST_CELL, CLPOOL_NAN_FIRST_CELL);

/* Half of int's range, so that a sum of two such numbers fits too. */
#define SMALL ((double)(1 << 30))

/* The maps that go with an axis: each slot's strides, then the old and the new coding. */
enum {
    CODING = SLOT_COUNT,
    NEW_CODING,
    MAP_COUNT
};

typedef struct spatial_axis {
    clp_pool_axis geometry;
    int64_t steps[MAP_COUNT];
} spatial_axis;

typedef struct spatial_axes {
    spatial_axis at[CLPOOL_MAX_WINDOW_RANK];
    int count;
} spatial_axes;

bool clp_is_full_size(int reduction, int slot) {
    if (slot == SLOT_IN || slot == SLOT_OUT)
        return (reduction >= BACKWARD_SUM) == (slot == SLOT_OUT);
    return slot == SLOT_X || slot == SLOT_GGX;
}

int64_t clp_full_elements(const clp_pool_arguments *a) {
    return a->batch * a->channels * a->d.input * a->h.input * a->w.input;
}

int64_t clp_pooled_elements(const clp_pool_arguments *a) {
    return a->batch * a->channels * a->d.output * a->h.output * a->w.output;
}

static clp_pool_axis geometry_of(const clpool_axis *axis, clpool_divisor_rule rule) {
    clp_pool_axis geometry = {
        .input = axis->input,
        .output = axis->output,
        .size = axis->size,
        .stride = axis->stride,
        .dilation = axis->size > 1 ? axis->dilation : 1,
        .pad = axis->pad_low,
        .counted_end = axis->input,
    };
    if (rule != CLPOOL_DIVIDE_REAL) {
        geometry.counted_first = -axis->pad_low;
        geometry.counted_end +=
            axis->pad_high + (rule == CLPOOL_DIVIDE_WINDOW ? axis->overhang : 0);
    }
    return geometry;
}

static clp_view view_of(const clpool_tensor *tensor, int window_rank, int slot,
                        spatial_axes *axes) {
    int leading = tensor->rank - window_rank;
    int64_t strides[CLPOOL_MAX_RANK] = {0};
    clp_span span = clp_tensor_span(tensor);
    /* The stride of an axis of length 1 is free to be anything. */
    for (int i = 0; i < tensor->rank; i++)
        strides[i] = tensor->shape[i] > 1 && span.end ? tensor->strides[i] : 0;
    for (int i = 0; i < window_rank; i++)
        axes->at[i].steps[slot] = strides[leading + i];
    clp_steps steps = {.offset = span.end ? tensor->offset : 0,
                       .n = leading == 2 ? strides[0] : 0,
                       .c = strides[leading - 1]};
    return (clp_view){steps, span.first, span.end};
}

static double rounded_to(clpool_dtype dtype, double number) {
    double element;
    clp_encode(dtype, &number, 1, &element);
    return clp_element(dtype, &element, 0);
}

/* As a kernel that computes in float64 for that type, and else in float32, reads it. */
static int64_t bits_of(clpool_dtype dtype, double number) {
    union {
        double wide;
        int64_t wide_bits;
        float narrow;
        int32_t narrow_bits;
    } in = {.wide = number};
    if (dtype == CLPOOL_FLOAT64)
        return in.wide_bits;
    in.narrow = (float)number;
    return in.narrow_bits;
}

/* The view has no span, so that no variant asks it to lie as the other tensors do. The spacing is
 * worked out here, since a device's division need not be exact. */
static clp_view place_by_samples(const clpool_tensor *samples, spatial_axes *axes) {
    int64_t strides[3];
    for (int i = 0; i < 3; i++)
        strides[i] = samples->shape[i] > 1 ? samples->strides[i] : 0;
    for (int i = 0; i < axes->count; i++) {
        clp_pool_axis *axis = &axes->at[i].geometry;
        double spacing = rounded_to(samples->dtype, (double)(axis->input - axis->size)) /
                         rounded_to(samples->dtype, (double)clp_max(axis->output - 1, 1));
        axis->spacing_bits = bits_of(samples->dtype, rounded_to(samples->dtype, spacing));
        axes->at[i].steps[SLOT_X] = strides[2] * (axes->count == 2 ? 1 - i : i);
    }
    return (clp_view){.steps = {.offset = samples->offset, .n = strides[0], .c = strides[1]}};
}

static clp_coding coding_of(const clp_pooling *pooling, clpool_index_format format,
                            const clpool_tensor *indices, int map, spatial_axes *axes) {
    clp_coding coding = {.type = (short)(indices ? (int)indices->dtype : TYPE_NONE), .none = -1};
    if (!indices || format == CLPOOL_INDEX_WINDOW) {
        coding.window_local = true;
        if (coding.type == TYPE_UINT8 || coding.type == TYPE_UINT16)
            coding.none = coding.type == TYPE_UINT8 ? UINT8_MAX : UINT16_MAX;
        return coding;
    }
    bool channels_last =
        format == CLPOOL_INDEX_SAMPLE_CHANNELS_LAST || format == CLPOOL_INDEX_TENSOR_CHANNELS_LAST;
    bool per_plane = format == CLPOOL_INDEX_PLANE || format == CLPOOL_INDEX_PLANE_FROM_ONE;
    bool per_sample = format == CLPOOL_INDEX_SAMPLE || format == CLPOOL_INDEX_SAMPLE_CHANNELS_LAST;
    int64_t step = channels_last ? pooling->channels : 1, plane = 1;
    for (int i = 0; i < axes->count; i++) {
        spatial_axis *axis =
            &axes->at[format == CLPOOL_INDEX_TENSOR_COLUMN_MAJOR ? i : axes->count - 1 - i];
        axis->steps[map] = clp_max(step * plane, 1);
        plane *= axis->geometry.input;
    }
    if (format == CLPOOL_INDEX_PLANE_FROM_ONE)
        coding.none = (int)coding.steps.offset++;
    if (!per_plane)
        coding.steps.c = channels_last ? 1 : plane;
    if (!per_plane && !per_sample)
        coding.steps.n = pooling->channels * plane;
    return coding;
}

static bool is_one_whole_window(const clp_pool_axis *axis) {
    return axis->output == 1 && axis->size == axis->input && axis->dilation == 1 && axis->pad == 0;
}

static bool can_merge(const spatial_axis *outer, const spatial_axis *inner) {
    if (!is_one_whole_window(&outer->geometry) || !is_one_whole_window(&inner->geometry))
        return false;
    for (int map = 0; map < MAP_COUNT; map++)
        if (outer->steps[map] != inner->steps[map] * inner->geometry.input)
            return false;
    return true;
}

/* Drops unit axes and joins those of a global window, so that rows are as long as can be. */
static void simplify(spatial_axes *axes) {
    int kept = 0;
    for (int i = 0; i < axes->count; i++) {
        spatial_axis axis = axes->at[i];
        if (clp_is_unit_axis(&axis.geometry))
            continue;
        if (kept > 0 && can_merge(&axes->at[kept - 1], &axis)) {
            int64_t cells = axes->at[--kept].geometry.input * axis.geometry.input;
            axis.geometry = (clp_pool_axis){cells, 1, cells, cells, 1, 0, 0, cells, 0};
        }
        axes->at[kept++] = axis;
    }
    axes->count = kept;
}

static void install_axes(const spatial_axes *axes, clp_pool_arguments *a) {
    spatial_axis all[3];
    for (int i = 0; i < 3; i++) {
        int from = i - (3 - axes->count);
        all[i] = from >= 0 ? axes->at[from]
                           : (spatial_axis){{1, 1, 1, 1, 1, 0, 0, 1, 0},
                                            {[CODING] = 1, [NEW_CODING] = 1}};
    }
    a->d = all[0].geometry;
    a->h = all[1].geometry;
    a->w = all[2].geometry;
    for (int map = 0; map < MAP_COUNT; map++) {
        clp_steps *steps = map < SLOT_COUNT ? &a->views[map].steps
                           : map == CODING  ? &a->coding.steps
                                            : &a->new_coding.steps;
        steps->d = all[0].steps[map];
        steps->h = all[1].steps[map];
        steps->w = all[2].steps[map];
    }
}

static bool counts_whole_windows(const clp_pool_axis *axis) {
    return axis->stride && axis->counted_first <= -axis->pad &&
           (axis->output - 1) * axis->stride - axis->pad + clp_extent(axis) <= axis->counted_end;
}

static void set_divisor(const clp_pooling *pooling, int reduction, clp_pool_arguments *a) {
    const clpool_window *window = pooling->window;
    int64_t cells = clp_window_cells(window->rank, pooling->axes);
    bool uniform =
        counts_whole_windows(&a->d) && counts_whole_windows(&a->h) && counts_whole_windows(&a->w);
    a->divisor = a->lp_scale = 1;
    if (pooling->averages)
        a->divisor = window->divisor ? window->divisor : uniform * cells;
    /* Adaptive windows are always whole, so their mean times their size is their sum. */
    if (clp_is_lp(reduction) && window->lp_rule == CLPOOL_LP_SCALED_MEAN &&
        window->placement == CLPOOL_SLIDING && !uniform) {
        a->divisor = 0;
        a->lp_scale = cells;
    }
}

static void set_power(const clp_pooling *pooling, clp_problem *problem) {
    clp_pool_arguments *a = &problem->arguments;
    a->lp_power_bits = bits_of(problem->dtype, pooling->power);
    a->lp_absolute = (short)(pooling->window->lp_rule == CLPOOL_LP_NORM);
    problem->power_class = pooling->power == 1 || pooling->power == 2 ? (int)pooling->power : 0;
}

static bool merge_steps(const clp_pool_arguments *a, clp_steps *s) {
    s->c = a->channels == 1 ? s->n : s->c;
    return s->n == s->c * a->channels;
}

void clp_merge_samples(clp_pool_arguments *a) {
    clp_pool_arguments merged = *a;
    bool merges = a->batch > 1 && merge_steps(a, &merged.coding.steps);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        merges = merges && merge_steps(a, &merged.views[slot].steps);
    merged.channels *= a->batch;
    merged.batch = 1;
    if (merges && merged.channels < INT32_MAX)
        *a = merged;
}

bool clp_plane_is_one_run(const clp_pool_arguments *a, const clp_steps *s) {
    return (a->h.input == 1 || s->h == s->w * a->w.input) &&
           (a->d.input == 1 || s->d == s->w * a->w.input * a->h.input);
}

static bool is_flat(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_view *full =
        &a->views[clp_is_full_size(problem->reduction, SLOT_IN) ? SLOT_IN : SLOT_OUT];
    return !a->coding.window_local && a->coding.steps.w == 1 && a->new_coding.type == TYPE_NONE &&
           clp_plane_is_one_run(a, &a->coding.steps) && clp_plane_is_one_run(a, &full->steps);
}

static double overshoot(const clp_pool_axis *axis, int64_t step) {
    return (double)(axis->pad + clp_extent(axis) + 4 * axis->stride) * (double)clp_abs(step);
}

/* Blocks count offsets from their corner, which may lie in the padding. */
static double padded_reach(const clp_pool_arguments *a, const clp_view *view) {
    return (double)view->end + overshoot(&a->d, view->steps.d) + overshoot(&a->h, view->steps.h) +
           overshoot(&a->w, view->steps.w);
}

/* In doubles, as these products may overflow.  */
static void measure(clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_pool_axis *axes[] = {&a->d, &a->h, &a->w};
    const int64_t code_steps[] = {a->coding.steps.d, a->coding.steps.h, a->coding.steps.w};
    double coordinate = 0, codes = 0, cells = 1, padded = (double)(a->batch * a->channels);
    for (int i = 0; i < 3; i++) {
        const clp_pool_axis *axis = axes[i];
        double reach =
            (double)(axis->input + axis->pad + clp_extent(axis) + axis->counted_end) +
            (double)(axis->output + 1) * (double)(axis->stride ? axis->stride : axis->input);
        coordinate = reach > coordinate ? reach : coordinate;
        codes += (double)(clp_extent(axis) + (i == 2 ? 16 : 0)) * (double)code_steps[i];
        cells *= (double)axis->size;
        padded *=
            (double)(clp_max(axis->input, axis->output) + (axis->input > 1 ? 2 * axis->pad : 0));
    }
    problem->small_coordinates = coordinate < SMALL && codes < SMALL && cells < SMALL;
    problem->small_offsets = problem->small_coordinates && padded < 1.9 * SMALL;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        problem->small_offsets &= padded_reach(a, &a->views[slot]) < 1.9 * SMALL;
}

clp_problem clp_pose_problem(const clp_pooling *pooling, int reduction,
                             const clpool_tensor *const *tensors) {
    const clpool_window *window = pooling->window;
    clpool_dtype dtype = tensors[SLOT_IN] ? tensors[SLOT_IN]->dtype : CLPOOL_FLOAT32;
    clp_problem problem = {.reduction = reduction,
                           .dtype = dtype == CLPOOL_BOOL ? CLPOOL_UINT8 : dtype};
    clp_pool_arguments *a = &problem.arguments;
    spatial_axes axes = {.count = window->rank};
    const clpool_tensor *samples = window->placement == CLPOOL_FRACTIONAL ? tensors[SLOT_X] : NULL;
    for (int i = 0; i < window->rank; i++)
        axes.at[i].geometry = geometry_of(&pooling->axes[i], window->divisor_rule);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (tensors[slot])
            a->views[slot] = tensors[slot] == samples && slot == SLOT_X
                                 ? place_by_samples(samples, &axes)
                                 : view_of(tensors[slot], window->rank, slot, &axes);
    a->coding = coding_of(pooling, window->index_format, tensors[SLOT_INDICES], CODING, &axes);
    a->new_coding = coding_of(pooling, pooling->new_format,
                              tensors[SLOT_IN] ? NULL : tensors[SLOT_OUT], NEW_CODING, &axes);
    simplify(&axes);
    install_axes(&axes, a);
    a->batch = pooling->batch;
    a->channels = pooling->channels;
    a->nan_rule = (short)window->nan_rule;
    a->accumulate = pooling->accumulate;
    problem.is_adaptive = window->placement == CLPOOL_ADAPTIVE;
    problem.unpools = pooling->unpools;
    problem.quantized = pooling->quantized;
    problem.output_type = tensors[SLOT_OUT] ? tensors[SLOT_OUT]->dtype : dtype;
    a->unrounded = (short)(tensors[SLOT_IN] && problem.output_type != dtype);
    a->flat = is_flat(&problem);
    set_divisor(pooling, reduction, a);
    if (clp_is_lp(reduction))
        set_power(pooling, &problem);
    measure(&problem);
    if (samples) {
        problem.sample_type = samples->dtype;
        problem.small_offsets &= (double)clp_tensor_span(samples).end < SMALL;
    }
    return problem;
}
