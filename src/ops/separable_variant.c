/* The CPU variant for large windows at stride 1: see kernels/slide_separably.cl. */
#include "core/arithmetic.h"
#include "core/tensor.h"
#include "kernel_sources.h"
#include "ops/recipe.h"

enum {
    MAX_WIDTH = 256,
    MAX_STAGED_BYTES = 1 << 20, /* the lines of a block of rows, which live on the stack */
    ROWS_LINE = 512,            /* a few of these stay in the first-level cache */
    CHANNELS_LINE = 2048,       /* longer, as the padding takes a column of every channel */
    MAX_ONE_LEVEL = 6,          /* up to this width, folding runs first saves nothing */
    BLOCKS_PER_CORE = 8,
};

static clp_lane_axis lane_axis(const clp_problem *problem) {
    return clp_channels_obstacle(problem) ? CLP_ALONG_W : CLP_ALONG_C;
}

/* Other devices have little private memory, and get the least that works. */
static int64_t line_length(const clp_problem *problem, bool on_cpu) {
    bool along_rows = lane_axis(problem) == CLP_ALONG_W;
    int64_t least = clp_round_up(problem->arguments.w.size * (along_rows ? 4 : 2 * CLP_CPU_LANES),
                                 CLP_CPU_LANES);
    return on_cpu ? clp_max(least, along_rows ? ROWS_LINE : CHANNELS_LINE) : least;
}

static bool slides_over_cells(const clp_pool_axis *axis) {
    return axis->stride == 1 && axis->dilation == 1 && axis->pad < axis->size &&
           axis->output <= axis->input + axis->pad;
}

static const char *obstacle(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;

    if (!clp_is_unit_axis(&a->d) || !slides_over_cells(&a->h) || !slides_over_cells(&a->w))
        return "windows are 3-D, strided, dilated or empty";
    bool wide = clpool_dtype_size(problem->dtype) == 8 ||
                (!clp_is_float(problem->dtype) && problem->fold == FOLD_SUM);
    int64_t cell_bytes = (wide ? 8 : 4) * (a->coding.type == TYPE_NONE ? (int64_t)1 : 2);
    if (a->w.size > MAX_WIDTH ||
        a->h.size * line_length(problem, true) * cell_bytes > MAX_STAGED_BYTES)
        return "the window is too large to stage";
    if ((double)(a->h.input + 2 * a->h.size) * (double)clp_max(a->coding.steps.h, a->w.size) >
        INT32_MAX / 2)
        return "positions pass 2^30";
    return lane_axis(problem) == CLP_ALONG_W ? clp_rows_obstacle(problem) : NULL;
}

static const char *drawback(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t cells = a->h.size * a->w.size;
    bool along_rows = lane_axis(problem) == CLP_ALONG_W;
    if (clp_unrolling_obstacle(problem) || (!along_rows && a->channels <= CLP_CPU_LANES / 2))
        return NULL;
    /* An unrolled gradient divides each window's share again for every cell. */
    int64_t most_unrolled = problem->fold != SPREAD_SUM ? 25 : along_rows ? 4 : 9;
    return cells <= most_unrolled ? "the window is small" : NULL;
}

/* The run that needs the fewest loads. Those of runs count double where they bring codes. */
static int64_t run_length(const clp_problem *problem) {
    int64_t width = problem->arguments.w.size, best = width, fewest = width;
    int64_t weight = problem->arguments.coding.type == TYPE_NONE ? 1 : 2;
    for (int64_t run = 2; run < width && width > MAX_ONE_LEVEL; run++) {
        int64_t rest = problem->fold == FOLD_MAX ? weight * clp_ceil_div(width, run)
                                                 : width / run + width % run;
        if (run + rest + weight < fewest) {
            fewest = run + rest + weight;
            best = run;
        }
    }
    return best;
}

/* The size of equal parts that are no larger than `most`. */
static int64_t evenly(int64_t total, int64_t most) {
    return clp_ceil_div(total, clp_ceil_div(total, most));
}

static void prepare(const clp_problem *problem, const clpool_device *device, clp_recipe *recipe) {
    clp_lane_axis along = lane_axis(problem);
    int64_t line = line_length(problem, device->kind == CLPOOL_DEVICE_CPU);
    clp_start_recipe(recipe, problem, device, &clp_kernel_slide_separably, along, CLP_CPU_LANES,
                     true);
    clp_define_conventions(recipe, problem);
    clp_define_nan_rule(recipe, problem);
    clp_define_window(recipe, CLP_NO_LANES, 1);
    clp_define(recipe, "LINE", line);
    clp_define(recipe, "RUN", run_length(problem));

    clp_pool_arguments *a = &recipe->arguments;
    clp_grid grid = clp_cell_grid(problem, problem->fold == SPREAD_SUM, CLP_NO_LANES, 1);
    int64_t halo = a->w.size - 1;
    if (along == CLP_ALONG_W) {
        a->tile_width = evenly(grid.w, line - halo);
        a->tile_channels = evenly(grid.c, line / (a->tile_width + halo));
    } else {
        /* As many channels as leave room for tiles a few windows wide. */
        int64_t room = line / (clp_min(grid.w, 2 * a->w.size + 8) + halo);
        a->tile_channels = grid.c <= room
                               ? grid.c
                               : clp_min(grid.c, clp_max(room / CLP_CPU_LANES, 1) * CLP_CPU_LANES);
        a->tile_width = evenly(grid.w, line / a->tile_channels - halo);
    }
    grid.c = clp_ceil_div(grid.c, a->tile_channels);
    grid.w = clp_ceil_div(grid.w, a->tile_width);
    /* Every band starts its rows anew, so there are only as many as keep the cores busy. */
    int64_t bands =
        clp_ceil_div((int64_t)BLOCKS_PER_CORE * device->compute_units, a->batch * grid.c * grid.w);
    a->tile_height = evenly(grid.h, clp_max(clp_ceil_div(grid.h, bands), 4 * a->h.size));
    grid.h = clp_ceil_div(grid.h, a->tile_height);
    clp_walk_grid(recipe, device, grid, along == CLP_ALONG_C);
}

const clp_variant clp_cpu_separable = {"cpu_separable", CLP_FOR_CPU, obstacle, drawback, prepare};
