/* The CPU variant for small windows at stride 1: see kernels/pool/cpu/slide_flat.cl. */
#include "core/arithmetic.h"
#include "core/tensor.h"
#include "kernel_sources.h"
#include "ops/pool/sliding.h"
#include "ops/pool/variants.h"

enum {
    MAX_SIZE = 15,
    BURST = 512,
    MAX_RING_BYTES = 1 << 20, /* they live on the stack */
    RUNS_PER_CORE = 16,
    HALOS_PER_RUN = 16, /* a run starts by reducing rows that the last one has reduced too */
};

static bool is_backward(const clp_problem *problem) {
    return problem->reduction >= BACKWARD_SUM;
}

/* Whether every tensor is dense, with `pixel` channels inside its rows and the rest outside. */
static bool is_dense(const clp_problem *problem, int64_t pixel) {
    const clp_pool_arguments *a = &problem->arguments;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        const clp_steps *s = &a->views[slot].steps;
        bool full = clp_is_full_size(problem->reduction, slot);
        int64_t height = full ? a->h.input : a->h.output, width = full ? a->w.input : a->w.output;
        if (a->views[slot].end &&
            ((width > 1 && s->w != pixel) || (height > 1 && s->h != width * pixel) ||
             (a->channels > 1 && s->c != (pixel > 1 ? 1 : height * width)) ||
             (a->batch > 1 && s->n != a->channels * height * width)))
            return false;
    }
    return true;
}

static int64_t pixel_elements(const clp_problem *problem) {
    return is_dense(problem, 1) ? 1 : problem->arguments.channels;
}

/* Of the output, and so of what is reduced across. */
static int64_t row_elements(const clp_problem *problem) {
    const clp_pool_axis *w = &problem->arguments.w;
    return (is_backward(problem) ? w->input : w->output) * pixel_elements(problem);
}

/* What a ring holds for a pass along the axis: a burst's taps, what it skips between periods, and
 * the burst that is being made. */
static int64_t ring_length(const clp_problem *problem, const clp_pool_axis *axis, int64_t step) {
    int64_t period = (is_backward(problem) ? axis->input : axis->output) * step;
    int64_t skipped = clp_ceil_div(BURST, period) * clp_abs(axis->input - axis->output);
    int64_t length = BURST;
    while (length < (axis->size - 1 + skipped) * step + 3 * BURST)
        length *= 2;
    return length;
}

static int64_t longest_ring(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    bool shares = problem->reduction == BACKWARD_SUM || problem->reduction == REDUCE_LP;
    return clp_max(ring_length(problem, &a->h, row_elements(problem)),
                   shares ? ring_length(problem, &a->w, pixel_elements(problem)) : 0);
}

/* Of an element of every ring. */
static int64_t ring_bytes(const clp_problem *problem) {
    return (problem->reduction == BACKWARD_ADD ? problem->arguments.h.size : 2) *
           clp_value_bytes(problem);
}

static int64_t ring_room(const clp_problem *problem) {
    int64_t room = MAX_RING_BYTES;
    while (room * ring_bytes(problem) > MAX_RING_BYTES)
        room /= 2;
    return room;
}

static const char *unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (!clp_is_unit_axis(&a->d) || !clp_slides_over_cells(&a->h) ||
        !clp_slides_over_cells(&a->w) || a->h.stride > 1 || a->w.stride > 1)
        return "windows are 3-D, strided, dilated or empty";
    if (clp_max(a->h.size, a->w.size) > MAX_SIZE)
        return "the window is large";
    if (!a->coding.window_local || (problem->reduction == REDUCE_MAX &&
                                    clp_is_float(problem->dtype) && a->nan_rule == NAN_FIRST_CELL))
        return "it lacks the index format or the NaN rule";
    if (!is_dense(problem, pixel_elements(problem)))
        return "the tensors are not dense";
    if ((double)(a->h.input + 2 * a->h.size) * (double)(a->w.input + 2 * a->w.size) *
            (double)pixel_elements(problem) >
        INT32_MAX / 2)
        return "positions pass 2^30";
    return longest_ring(problem) > ring_room(problem) ? "rows are too long to stage" : NULL;
}

static bool keeps_size(const clp_pool_axis *axis) {
    return axis->output == axis->input && axis->pad == (axis->size - 1) / 2;
}

/* The kernel then expects a vector to meet one end at most of a plane, or of a row of pixels. */
static bool is_centred(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    return keeps_size(&a->h) && keeps_size(&a->w) &&
           (pixel_elements(problem) > 1 ? 1 : a->h.input) * row_elements(problem) >= CLP_CPU_LANES;
}

/* Measured against the separable variant, which stages more but reduces less. */
static int64_t most_taps(const clp_problem *problem) {
    bool centred = is_centred(problem);
    if (problem->reduction == REDUCE_MAX)
        return centred ? 49 : 25;
    if (problem->reduction == BACKWARD_ADD)
        return 16;
    return !centred ? 0 : is_backward(problem) ? 9 : 25;
}

static const char *not_preferred(const clp_problem *problem) {
    if (problem->arguments.h.size * problem->arguments.w.size > most_taps(problem))
        return "staging rows is faster";
    return clp_slides_in_registers(problem) ? "channels fill whole vectors" : NULL;
}

static void make_plan(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    bool on_cpu = clp_suits_cpu_kernels(device), centred = is_centred(problem);
    clp_pool_arguments *a = &plan->problem->arguments;
    clp_start_sliding(plan, problem, device, &clp_kernel_slide_flat,
                      centred && pixel_elements(problem) > 1 ? CLP_ALONG_C : CLP_ALONG_W);
    /* Other devices have little private memory, and get the least that works. */
    clp_define(plan, "RING", on_cpu ? ring_room(problem) : longest_ring(problem));
    plan->private_bytes = (ring_room(problem) + CLP_CPU_LANES) * ring_bytes(problem);
    clp_define(plan, "BURST", BURST);
    clp_define(plan, "CENTRED", centred);
    a->tile_channels = pixel_elements(problem);
    a->tile_height = ring_length(problem, &a->h, row_elements(problem));
    a->tile_width = ring_length(problem, &a->w, a->tile_channels);

    int64_t outputs = is_backward(problem) ? clp_full_elements(a) : clp_pooled_elements(a);
    int64_t halo = (a->h.size - 1) * row_elements(problem) + BURST;
    int64_t runs = clp_min(clp_knob_or(&problem->knobs, CLP_KNOB_RUNS, RUNS_PER_CORE),
                           clp_ceil_div(outputs, HALOS_PER_RUN * halo * device->compute_units));
    outputs += CLP_LINE_BYTES; /* the kernel starts at the line that the output starts in */
    a->share = clp_round_up(clp_ceil_div(outputs, runs * device->compute_units), BURST);
    plan->kernels->work_items = clp_ceil_div(outputs, a->share);
}

const clp_variant clp_cpu_flat = {"cpu_flat", CLP_FOR_CPU, unsupported, not_preferred, make_plan};
