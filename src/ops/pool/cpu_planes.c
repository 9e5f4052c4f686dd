/* The CPU variant whose lanes run across planes: see kernels/pool/cpu/planes.h. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/variants.h"

enum {
    ROOM = 2048,       /* vectors, in each of three arrays on the stack */
    CACHED_ROOM = 400, /* that stay in the first-level cache */
    MOST_WINDOWS = 256 /* along an axis */
};

static bool is_backward(const clp_problem *problem) {
    return clp_is_full_size(problem->reduction, SLOT_OUT);
}

/* The most cells, or windows, that a band needs to make this many rows. */
static int64_t room_for(const clp_problem *problem, int64_t rows) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_pool_axis *h = &a->h;
    int64_t cell_rows = rows, window_rows = rows;
    if (is_backward(problem))
        window_rows = h->stride ? (rows + clp_extent(h) - 2) / h->stride + 1
                                : rows * h->output / h->input + 2;
    else
        cell_rows =
            h->stride ? (rows - 1) * h->stride + clp_extent(h) : rows * h->input / h->output + 2;
    if (!clp_is_unit_axis(&a->d))
        cell_rows = h->input, window_rows = h->output;
    return clp_max(a->d.input * clp_min(cell_rows, h->input) * a->w.input,
                   a->d.output * clp_min(window_rows, h->output) * a->w.output);
}

static int64_t rows_made(const clp_problem *problem) {
    return is_backward(problem) ? problem->arguments.h.input : problem->arguments.h.output;
}

static int64_t band_height(const clp_problem *problem) {
    int64_t room = clp_max(room_for(problem, 1), CACHED_ROOM), rows = 1;
    while (rows < rows_made(problem) && room_for(problem, rows + 1) <= room)
        rows++;
    return clp_evenly(rows_made(problem), rows);
}

static bool planes_are_runs(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        const clp_steps *s = &a->views[slot].steps;
        bool full = clp_is_full_size(problem->reduction, slot);
        int64_t depth = full ? a->d.input : a->d.output, height = full ? a->h.input : a->h.output;
        int64_t width = full ? a->w.input : a->w.output;
        if (a->views[slot].end && ((width > 1 && s->w != 1) || (height > 1 && s->h != width) ||
                                   (depth > 1 && s->d != height * width)))
            return false;
    }
    return true;
}

static const char *unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->coding.steps;
    if (!planes_are_runs(problem))
        return "planes have gaps";
    double codes = (double)a->d.input * (double)s->d + (double)a->h.input * (double)s->h +
                   (double)a->w.input * (double)s->w;
    if (!problem->small_coordinates || codes > 1 << 30)
        return "positions pass 2^30";
    if (clp_max(a->h.output, a->w.output) > MOST_WINDOWS || room_for(problem, 1) > ROOM)
        return "planes are too large to stage";
    return clp_stray_index_unsupported(problem);
}

static const char *not_preferred(const clp_problem *problem) {
    clp_pool_arguments a = problem->arguments;
    clp_merge_samples(&a);
    if (a.channels < CLP_CPU_LANES / 2)
        return "there are few planes";
    if (a.w.size >= CLP_CPU_LANES)
        return "windows fill the lanes";
    if (clp_unrolling_unsupported(problem) || clp_unrolling_not_preferred(problem))
        return clp_gathering_not_preferred(problem);
    return a.w.output > CLP_CPU_LANES / 2 ? "rows fill the lanes" : NULL;
}

static void make_plan(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_pool_arguments *a = &plan->problem->arguments;
    clp_start_plan(plan, problem, device,
                   is_backward(problem) ? &clp_kernel_backward_planes : &clp_kernel_reduce_planes,
                   CLP_ALONG_W, CLP_CPU_LANES, true);
    clp_define_conventions(plan, problem);
    clp_merge_samples(a);
    a->tile_height = band_height(problem);
    /* Other devices have little private memory, and get the least that works. */
    int64_t needed = clp_round_up(room_for(problem, a->tile_height), CLP_CPU_LANES);
    clp_define(plan, "ROOM", clp_suits_cpu_kernels(device) ? ROOM : needed);
    plan->private_bytes = clp_value_bytes(problem) * 3 * ROOM * CLP_CPU_LANES;
    clp_define(plan, "MOST_WINDOWS", MOST_WINDOWS);
    clp_grid grid = {clp_ceil_div(a->channels, CLP_CPU_LANES), 1,
                     clp_ceil_div(rows_made(problem), a->tile_height), 1};
    clp_walk_grid(plan, device, grid, false);
}

const clp_variant clp_cpu_planes = {"cpu_planes", CLP_FOR_CPU, unsupported, not_preferred,
                                    make_plan};
