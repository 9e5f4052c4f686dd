/* The register-blocked CPU kernels: their block, chunk and tile sizes, and how cores share them. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/conv/plan.h"

enum {
    LANES = 16,
    REGISTERS_FOR_SUMS = 24,
    MAX_HEIGHT = 8, /* each row of a register block takes an address register */
    MAX_CHUNK = 64,
    TILE_PIXELS = 256,
    WHOLE_ROW = 64,                 /* rows up to this long are not cut */
    STAGED_INPUT_BYTES = 256 << 10, /* leaves room in a core's L2 cache for weights and output */
    PARTS_BYTES = 2 << 20,
    WORKERS_PER_CORE = 2,
    /* What adding up a vector's lanes costs, in multiply-adds. */
    LANE_SUM_COST = 6,
    MAX_DOT_CHANNELS = 12,
    MAX_UNROLLED_TAPS = 7,
};

/* The size of the fewest equal pieces, of at most `most`, that cover `total`. */
static int64_t balance(int64_t total, int64_t most) {
    return clp_ceil_div(total, clp_ceil_div(total, most));
}

static bool is_depthwise(const clp_conv_arguments *a) {
    return a->in_channels == 1 && a->out_channels == 1;
}

/* One group whose output channels each have an input channel of their own. */
static void merge_groups(clp_conv_arguments *a) {
    a->out_channels = a->groups;
    a->weights.n = a->weights.group;
    a->groups = 1;
}

typedef struct blocking {
    int64_t form, vectors, height;
} blocking;

/* A block's sums fill the registers. A depthwise weight gradient has a row for each tap, and 3x3
 * taps fit beside three vectors. */
static blocking choose_blocking(const clp_problem *problem, int64_t form) {
    const clp_conv_arguments *a = &problem->arguments;
    int64_t registers = problem->sum_type == CLPOOL_FLOAT64 ? 2 : 1; /* for one vector */
    int64_t wanted = form == FORM_DOTS ? a->out_channels : clp_ceil_div(a->out_channels, LANES);
    int64_t vectors = balance(wanted, (form == FORM_DEPTHWISE ? 3 : 4) / registers);
    int64_t height = clp_min(REGISTERS_FOR_SUMS / registers / vectors, MAX_HEIGHT);
    if (form == FORM_BIAS)
        height = 1;
    else if (form == FORM_DEPTHWISE && a->writes_weights)
        height = clp_conv_layer_taps(a) % 9 == 0 ? 9 : 5;
    return (blocking){form, vectors, height};
}

static void choose_packing(clp_conv_arguments *a, blocking block) {
    int64_t chunk = a->in_channels;
    if (chunk >= LANES || block.form == FORM_DOTS)
        chunk = clp_round_up(balance(chunk, MAX_CHUNK), LANES);
    clp_conv_set_packing(a, block.form == FORM_DOTS ? 1 : block.vectors * LANES, chunk);
    a->tiling.pitch = block.form == FORM_DEPTHWISE ? a->packing.block : chunk;
    a->tiling.block = block.form == FORM_DOTS ? block.vectors : a->packing.block;
    a->tiling.blocks = clp_ceil_div(a->out_channels, a->tiling.block);
}

/* A slice has room for stores that run past a patch, the bias, a spare pixel and any residual. */
static void size_slice(clp_conv_arguments *a) {
    clp_conv_tiling *t = &a->tiling;
    int64_t out_pitch = clp_round_up(t->block, LANES);
    int64_t pixels = clp_conv_reach(&a->h, t->rows) * clp_conv_reach(&a->w, t->columns);
    t->input_elements = clp_round_up((pixels + LANES) * t->pitch + LANES, LANES);
    t->output_elements = (t->rows * t->columns + LANES) * out_pitch;
    t->slice_elements =
        t->input_elements + (a->residual.end ? 2 : 1) * t->output_elements + 2 * out_pitch;
    t->down = clp_ceil_div(a->h.output, t->rows);
    t->across = clp_ceil_div(a->w.output, t->columns);
}

static bool halve_tile(clp_conv_tiling *t) {
    clp_word *side = t->rows * 4 > t->columns && t->rows > 1 ? &t->rows : &t->columns;
    if (*side == 1)
        return false;
    *side = clp_ceil_div(*side, 2);
    return true;
}

/* Tiles are wide, since memory is read along rows, but some rows high, to share staged rows. They
 * shrink to fit the cache, unless the window alone is too large for that, and to fit `room`. */
static void choose_tiles(clp_conv_arguments *a, int64_t element_size, int64_t room) {
    clp_conv_tiling *t = &a->tiling;
    int64_t pixels = TILE_PIXELS * clp_min(a->h.spacing * a->w.spacing, 4);
    int64_t least_rows = clp_min(clp_min(2 * clp_conv_reach(&a->h, 1) - 2, LANES), a->h.output);
    t->columns = balance(a->w.output, clp_max(pixels / clp_max(least_rows, 1), WHOLE_ROW));
    if (t->columns < a->w.output)
        t->columns = clp_round_up(t->columns, LANES);
    t->rows = balance(a->h.output, clp_max(clp_max(pixels / t->columns, least_rows), 1));
    int64_t window = clp_conv_reach(&a->h, 1) * clp_conv_reach(&a->w, 1) * t->pitch;
    int64_t cache = clp_max(STAGED_INPUT_BYTES / element_size, 4 * window);
    do
        size_slice(a);
    while ((t->input_elements > cache || t->slice_elements > room) && halve_tile(t));
}

static int64_t count_tiles(const clp_conv_arguments *a) {
    return clp_conv_layers(a) * a->tiling.down * a->tiling.across;
}

/* Each part of a weight gradient costs a copy of the weights to write and add up, so large weights
 * are shared out by channels instead. */
static int64_t count_parts(const clp_plan *plan, int64_t workers, int64_t pairs) {
    const clp_conv_arguments *a = &plan->problem->arguments;
    int64_t parts = clp_min(workers, count_tiles(a)), elements = a->packing.elements;
    while (parts > 1 && (parts * elements > clp_conv_room(plan) / 2 ||
                         (parts * elements > PARTS_BYTES / 4 && workers / (parts / 2) <= pairs)))
        parts /= 2;
    return parts;
}

static bool sums_are_wider(const clp_problem *problem) {
    return problem->sum_type == CLPOOL_FLOAT64 && problem->arguments.out.type != CLPOOL_FLOAT64;
}

static const char *tiles_unsupported(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    if (sums_are_wider(problem))
        return "the weights or the bias alone are float64";
    return clp_max(clp_conv_reach(&a->h, 2), clp_conv_reach(&a->w, 2)) > 1 << 20
               ? "the window or its stride passes 2^20"
               : NULL;
}

static void make_plan(clp_plan *plan, const clpool_device *device, int64_t form) {
    const clp_problem *problem = plan->problem;
    clp_conv_arguments *a = &plan->problem->arguments;
    if ((plan->unsupported = tiles_unsupported(problem)))
        return;
    blocking block = choose_blocking(problem, form);
    choose_packing(a, block);
    int64_t workers = (int64_t)device->compute_units * WORKERS_PER_CORE;
    int64_t room = (clp_conv_room(plan) - a->packing.elements) / 2;
    choose_tiles(a, (int64_t)clpool_dtype_size(problem->sum_type), room / workers);
    workers = clp_max(clp_min(workers, room / a->tiling.slice_elements), 1);

    int64_t blocks = a->groups * a->tiling.blocks, parts = 1;
    if (a->writes_weights) {
        int64_t pairs = blocks * a->packing.chunks * a->d.size;
        parts = count_parts(plan, workers, pairs);
        workers = parts * clp_min(workers / parts, pairs);
    } else {
        while (count_tiles(a) * blocks < workers && halve_tile(&a->tiling))
            size_slice(a);
        workers = clp_min(workers, count_tiles(a) * blocks);
        clp_add_conv_packing(plan, device, 1);
    }
    /* The last block of dot products reads the weights of channels that it then leaves out. */
    if (form == FORM_DOTS)
        clp_conv_reserve(plan, a->packing.elements / (a->groups * a->out_channels) *
                                   (a->tiling.blocks * block.vectors - a->out_channels));
    a->tiling.start = clp_conv_reserve(plan, workers * a->tiling.slice_elements);
    clp_add_conv_kernel(plan, device,
                        a->writes_weights ? &clp_kernel_conv_weight_tiles : &clp_kernel_conv_tiles,
                        CLP_CONV_VECTORS, workers);
    clp_define(plan, "FORM", form);
    clp_define(plan, "VECTORS", block.vectors);
    clp_define(plan, "HEIGHT", block.height);
    if (a->writes_weights)
        clp_add_conv_packing(plan, device, parts);
}

/* That kernel compiles in the window's width, and shares out whole rows. */
static bool needs_no_staging(const clp_problem *problem, const clpool_device *device) {
    const clp_conv_arguments *a = &problem->arguments;
    bool adjacent = a->in.c == 1 && a->out.c == 1 && (!a->residual.end || a->residual.c == 1) &&
                    a->out_channels >= LANES;
    bool narrow =
        a->w.size <= MAX_UNROLLED_TAPS && a->w.dilation == 1 && a->w.stride * a->w.spacing <= 2;
    return adjacent && narrow && !a->writes_weights && !sums_are_wider(problem) &&
           clp_conv_layers(a) * a->h.output >= device->compute_units;
}

/* The weights are packed in one block, and each work-item has a copy of the bias. */
static void plan_unstaged(clp_plan *plan, const clpool_device *device) {
    clp_conv_arguments *a = &plan->problem->arguments;
    int64_t workers = clp_min((int64_t)device->compute_units * WORKERS_PER_CORE,
                              clp_conv_layers(a) * a->h.output);
    clp_conv_set_packing(a, clp_round_up(a->out_channels, LANES), 1);
    clp_add_conv_packing(plan, device, 1);
    a->tiling.start = clp_conv_reserve(plan, workers * a->packing.block);
    clp_add_conv_kernel(plan, device, &clp_kernel_conv_channels, CLP_CONV_VECTORS, workers);
    clp_define_conv_depth(plan);
    clp_define(plan, "SIZE_W", a->w.size);
    clp_define(plan, "STRIDE_W", a->w.stride);
    clp_define(plan, "SPACING_W", a->w.spacing);
}

static const char *depthwise_unsupported(const clp_problem *problem) {
    return is_depthwise(&problem->arguments) ? NULL : "a group has several channels";
}

static void plan_depthwise(const clp_problem *problem, const clpool_device *device,
                           clp_plan *plan) {
    merge_groups(&plan->problem->arguments);
    if (needs_no_staging(plan->problem, device))
        plan_unstaged(plan, device);
    else
        make_plan(plan, device, problem->direction == CLP_CONV_BIAS ? FORM_BIAS : FORM_DEPTHWISE);
}

static void plan_dots(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    (void)problem;
    make_plan(plan, device, FORM_DOTS);
}

static void plan_tiles(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    (void)problem;
    make_plan(plan, device, FORM_DENSE);
}

/* Compares the vector operations that one pixel costs either way. */
static const char *dots_not_preferred(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    double taps = (double)clp_conv_layer_taps(a) / (double)a->h.spacing / (double)a->w.spacing;
    double dots =
        (double)a->out_channels * (taps * (double)clp_ceil_div(a->in_channels, LANES) +
                                   LANE_SUM_COST * (double)clp_ceil_div(a->in_channels, MAX_CHUNK));
    if (a->out_channels > MAX_DOT_CHANNELS || dots >= taps * (double)a->in_channels)
        return "output channels fill the lanes better";
    return NULL;
}

const clp_variant clp_conv_cpu_depthwise = {"cpu_depthwise", CLP_FOR_CPU, depthwise_unsupported,
                                            NULL, plan_depthwise};
const clp_variant clp_conv_cpu_dots = {"cpu_dots", CLP_FOR_CPU, NULL, dots_not_preferred,
                                       plan_dots};
const clp_variant clp_conv_cpu_tiles = {"cpu_tiles", CLP_FOR_CPU, NULL, NULL, plan_tiles};
