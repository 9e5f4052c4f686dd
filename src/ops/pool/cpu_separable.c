/* The CPU variant for large windows: see kernels/pool/cpu/slide_separably.cl and
 * scatter_sliding.cl. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/sliding.h"
#include "ops/pool/variants.h"

enum {
    MAX_WIDTH = 256,
    MAX_TAPS = 1 << 15,
    MAX_SHUFFLED_STRIDE = 4,
    MAX_STRIDED_TAPS = 36,      /* that an unrolled kernel does faster */
    MAX_INDEXED_TAPS = 25,      /* likewise, with indices in the plane */
    MAX_STAGED_BYTES = 1 << 20, /* the lines of a block of rows, which live on the stack */
    ROWS_LINE = 512,            /* a few of these stay in the first-level cache */
    CHANNELS_LINE = 2048,       /* longer, as the padding takes a column of every channel */
    BLOCKS_PER_CORE = 8,
};

static bool scatters(const clp_problem *problem) {
    return problem->reduction == BACKWARD_ADD;
}

static int64_t phases(const clp_problem *problem) {
    return problem->reduction >= BACKWARD_SUM ? 1 : problem->arguments.w.stride;
}

/* The columns that a line has besides those of its outputs. */
static int64_t halo(const clp_problem *problem) {
    return (problem->arguments.w.size - 1) / phases(problem) * (scatters(problem) ? 2 : 1);
}

/* Other devices have little private memory, and get the least that works. */
static int64_t line_length(const clp_problem *problem, bool on_cpu) {
    bool along_rows = clp_lane_axis_of(problem) == CLP_ALONG_W;
    int64_t least =
        clp_round_up((halo(problem) + 1) * (along_rows ? 4 : 2 * CLP_CPU_LANES), CLP_CPU_LANES);
    return on_cpu ? clp_max(least, along_rows ? ROWS_LINE : CHANNELS_LINE) : least;
}

static int64_t ring_lines(const clp_pool_axis *h) {
    int64_t lines = 1;
    while (lines < h->size + h->stride)
        lines *= 2;
    return lines;
}

static bool decodes_indices(const clp_pool_arguments *a) {
    const clp_steps *s = &a->coding.steps;
    return a->coding.window_local || (s->h == s->w * a->w.input && s->h * a->h.size < 1 << 20);
}

static const char *unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (!clp_is_unit_axis(&a->d) || !clp_slides_over_cells(&a->h) || !clp_slides_over_cells(&a->w))
        return "windows are 3-D, uneven, dilated or empty";
    if (a->h.stride > a->h.size || a->w.stride > a->w.size ||
        (clp_lane_axis_of(problem) == CLP_ALONG_W && a->w.stride > MAX_SHUFFLED_STRIDE &&
         !scatters(problem)))
        return "the stride is long";
    if (a->w.size > MAX_WIDTH || (a->h.size + a->h.stride) * a->w.size > MAX_TAPS ||
        (scatters(problem) ? ring_lines(&a->h) : a->h.size + a->w.stride) *
                line_length(problem, true) * clp_value_bytes(problem) >
            MAX_STAGED_BYTES)
        return "the window is too large to stage";
    if (scatters(problem) && !decodes_indices(a))
        return "indices are column-major, or far apart";
    if ((double)(a->h.input + 2 * a->h.size) * (double)clp_max(a->coding.steps.h, a->w.size) >
        INT32_MAX / 2)
        return "positions pass 2^30";
    return clp_axis_unsupported(problem);
}

/* Indices in the plane are costly to turn into taps and back. A scatter takes them as they are, but
 * is slow for channels that do not fill their vectors. */
static bool indices_suit_another(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (a->coding.window_local ||
        (clp_lane_axis_of(problem) == CLP_ALONG_C && a->channels % CLP_CPU_LANES))
        return false;
    return scatters(problem)
               ? !clp_cpu_scatter.unsupported(problem)
               : a->h.size * a->w.size <= MAX_INDEXED_TAPS && !clp_unrolling_unsupported(problem);
}

static const char *not_preferred(const clp_problem *problem) {
    const clp_pool_axis *h = &problem->arguments.h, *w = &problem->arguments.w;
    if (h->size == h->stride && w->size == w->stride)
        return "windows do not overlap";
    if (indices_suit_another(problem))
        return "indices are not window-local";
    bool strided = h->stride > 1 || w->stride > 1;
    bool unrolls_faster =
        strided ? h->size * w->size <= MAX_STRIDED_TAPS && !clp_unrolling_unsupported(problem)
                : clp_slides_in_registers(problem);
    return unrolls_faster ? "the window is small" : NULL;
}

/* The run that needs the fewest loads, where storing it counts as two. */
static int64_t run_length(const clp_problem *problem) {
    int64_t width = problem->arguments.w.size, step = phases(problem), best = width, fewest = width;
    for (int64_t run = step; run < width; run += step) {
        int64_t rest = width % run;
        if (problem->reduction == REDUCE_MAX && rest >= step)
            rest = 1 + rest % step;
        int64_t loads = run + 2 + width / run + rest;
        if (loads < fewest) {
            fewest = loads;
            best = run;
        }
    }
    return best;
}

/* Of the lines that the kernels declare, with the taps or keys beside them. */
static int64_t private_bytes(const clp_problem *problem, int64_t line) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t value = clp_value_bytes(problem), tap = problem->reduction == REDUCE_MAX ? 2 : 0;
    int64_t column = scatters(problem) ? (ring_lines(&a->h) + 8) * value
                                       : phases(problem) * value + (a->h.size + 3) * (value + tap);
    return (line + (a->w.stride + 2) * CLP_CPU_LANES) * column;
}

static void make_plan(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_lane_axis along = clp_lane_axis_of(problem);
    int64_t line = line_length(problem, clp_suits_cpu_kernels(device));
    clp_pool_arguments *a = &plan->problem->arguments;
    clp_start_sliding(plan, problem, device,
                      scatters(problem) ? &clp_kernel_scatter_sliding : &clp_kernel_slide_separably,
                      along);
    clp_define(plan, "LINE", line);
    plan->private_bytes = private_bytes(problem, line);
    if (scatters(problem))
        clp_define(plan, "RING_LINES", ring_lines(&a->h));
    else
        clp_define(plan, "RUN", run_length(problem));

    clp_grid grid = clp_cell_grid(problem, problem->reduction >= BACKWARD_SUM, CLP_NO_LANES, 1);
    /* A scatter has room for only so many runs. */
    int64_t spare = halo(problem), narrowest = scatters(problem) ? CLP_CPU_LANES / 2 : 1;
    if (along == CLP_ALONG_W) {
        a->tile_width = clp_evenly(grid.w, line - spare);
        a->tile_channels = clp_evenly(grid.c, line / clp_max(a->tile_width + spare, narrowest));
    } else {
        /* As many channels as leave room for tiles a few windows wide. */
        int64_t room = line / (clp_min(grid.w, 2 * a->w.size / phases(problem) + 8) + spare);
        a->tile_channels = grid.c <= room
                               ? grid.c
                               : clp_min(grid.c, clp_max(room / CLP_CPU_LANES, 1) * CLP_CPU_LANES);
        a->tile_width = clp_evenly(grid.w, line / clp_max(a->tile_channels, narrowest) - spare);
    }
    grid.c = clp_ceil_div(grid.c, a->tile_channels);
    grid.w = clp_ceil_div(grid.w, a->tile_width);
    /* Every band starts its rows anew, so there are only as many as keep the cores busy. */
    int64_t bands =
        clp_ceil_div((int64_t)BLOCKS_PER_CORE * device->compute_units, a->batch * grid.c * grid.w);
    a->tile_height =
        clp_evenly(grid.h, clp_max(clp_ceil_div(grid.h, bands), 4 * a->h.size / phases(problem)));
    grid.h = clp_ceil_div(grid.h, a->tile_height);
    clp_walk_grid(plan, device, grid, along == CLP_ALONG_C);
}

const clp_variant clp_cpu_separable = {"cpu_separable", CLP_FOR_CPU, unsupported, not_preferred,
                                       make_plan};
