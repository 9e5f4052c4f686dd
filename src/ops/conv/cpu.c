/* The register-blocked CPU kernels: their block, chunk and tile sizes, and how cores share them. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/conv/plan.h"

enum {
    LANES = 16,
    REGISTERS_FOR_SUMS = 24,
    MAX_HEIGHT = 8,   /* each row of a register block takes an address register */
    SLAB_TERMS = 576, /* for each output: as many as stay in a core's L2 cache */
    LEAST_DOT_CHUNK = 64,
    MAX_CHUNK = 256,
    TILE_PIXELS = 256,
    IMAGES_PIXELS = 400, /* of a tile of whole planes */
    LEAST_PIXELS = 48,   /* that repay a slab's packing */
    LEAST_ROWS = 16,     /* likewise, for a depthwise layer */
    PHASE_PIXELS = 24,
    MAX_TILE_PIXELS = 8192,
    WHOLE_ROW = 64,                 /* rows up to this long are not cut */
    STAGED_INPUT_BYTES = 256 << 10, /* leaves room in a core's L2 cache for weights and output */
    KEPT_WEIGHTS_BYTES = 1 << 20,
    PARTS_BYTES = 2 << 20,
    WORKERS_PER_CORE = 2,
    EVEN_SHARE = 4, /* from this many tasks a core on, one more makes little difference */
    MAX_MIXED = 8,
    /* From these dilations on, staging for each tap costs no more than staging the gaps. */
    APART_ROWS = 4,
    APART_COLUMNS = 16,
    /* What adding up a vector's lanes costs, in multiply-adds. */
    LANE_SUM_COST = 6,
    MAX_DOT_CHANNELS = 12,
    MAX_UNROLLED_TAPS = 7,
};

/* The size of the fewest equal pieces, of at most `most`, that cover `total`. */
static int64_t balance(int64_t total, int64_t most) {
    return clp_ceil_div(total, clp_ceil_div(total, most));
}

static bool has_narrow_groups(const clp_conv_arguments *a) {
    int64_t width = a->in_channels;
    bool mixes = width <= MAX_MIXED && (width & (width - 1)) == 0 && a->groups > 1;
    return a->out_channels == width && (width == 1 || mixes);
}

typedef struct blocking {
    int64_t form, vectors, height;
    int64_t mixed; /* for the two forms that take all groups as one, a group's channels */
    bool winograd;
} blocking;

/* A block's sums fill the registers. A depthwise weight gradient has a row for each tap, and 3x3
 * taps fit beside three vectors. */
static blocking choose_blocking(const clp_problem *problem, int64_t form) {
    const clp_conv_arguments *a = &problem->arguments;
    int64_t mixed = form == FORM_DEPTHWISE || form == FORM_BIAS ? a->in_channels : 0;
    int64_t registers = problem->sum_type == CLPOOL_FLOAT64 ? 2 : 1; /* for one vector */
    int64_t wanted = form == FORM_DOTS ? a->out_channels : clp_ceil_div(a->out_channels, LANES);
    int64_t most = form == FORM_DOTS ? 6 : form == FORM_DEPTHWISE && mixed == 1 ? 3 : 4;
    int64_t vectors = balance(wanted, most / registers);
    int64_t height =
        clp_min(REGISTERS_FOR_SUMS / registers / (mixed > 1 ? mixed : vectors), MAX_HEIGHT);
    if (form == FORM_BIAS)
        height = 1;
    else if (mixed > 2 && a->writes_weights)
        height = clp_min(height, 3);
    else if (mixed && a->writes_weights)
        height = clp_conv_layer_taps(a) % 9 == 0 ? 9 : 5;
    return (blocking){form, vectors, height, mixed, false};
}

/* A slab's chunk is narrower than a vector only where a wider one would not fit in `room`. */
static void choose_packing(clp_conv_arguments *a, blocking block, int64_t room) {
    int64_t taps = clp_conv_layer_taps(a), chunk = a->in_channels;
    int64_t most = clp_min(SLAB_TERMS / taps / LANES * LANES, MAX_CHUNK);
    if (chunk >= LANES || block.form == FORM_DOTS)
        chunk = clp_round_up(
            balance(chunk, clp_max(most, block.form == FORM_DOTS ? LEAST_DOT_CHUNK : LANES)),
            LANES);
    int64_t fitting = clp_max(room / taps / (block.vectors * LANES), 1);
    if (block.form == FORM_DENSE && chunk > fitting)
        chunk = fitting < LANES ? fitting : fitting / LANES * LANES;
    clp_conv_set_packing(a, block.form == FORM_DOTS ? 1 : block.vectors * LANES, chunk);
    a->packing.mixed = (short)block.mixed;
    if (block.winograd)
        a->packing.elements = a->packing.elements / taps * WINOGRAD_TAPS;
    a->tiling.pitch = (int)(block.form == FORM_DEPTHWISE ? a->packing.block : chunk);
    a->tiling.block = (int)(block.form == FORM_DOTS ? block.vectors : a->packing.block);
    a->tiling.blocks = clp_ceil_div(a->out_channels, a->tiling.block);
}

/* The most input cells that this many neighbouring outputs reach over with this many taps. */
static int64_t reach(clp_conv_axis axis, int64_t taps, int64_t outputs) {
    axis.size = taps;
    return clp_conv_reach(&axis, outputs);
}

static int64_t staged_pixels(const clp_conv_arguments *a, int64_t rows, int64_t columns) {
    return reach(a->h, a->tiling.taps_down, rows) * reach(a->w, a->tiling.taps_across, columns);
}

static void choose_pieces(clp_conv_arguments *a, int64_t cache) {
    clp_conv_tiling *t = &a->tiling;
    int64_t down = a->h.cell_step, across = a->w.cell_step;
    /* Taps that are staged apart also skip the padding, which in a narrow plane is much of it. */
    bool is_narrow = across >= APART_ROWS && across * APART_ROWS >= a->w.input;
    t->taps_down = (int)(down >= APART_ROWS ? 1 : clp_min(a->h.size, cache));
    t->taps_across = (int)(across >= APART_COLUMNS || is_narrow ? 1 : clp_min(a->w.size, cache));
    while (staged_pixels(a, 1, 1) * t->pitch > cache / 2 &&
           clp_max(t->taps_down, t->taps_across) > 1) {
        int *taps = t->taps_down > 1 ? &t->taps_down : &t->taps_across;
        *taps = (*taps + 1) / 2;
    }
}

static int64_t tile_pixels(const clp_conv_tiling *t) {
    return (int64_t)t->images * t->rows * t->columns;
}

/* A slice has room for stores that run past a patch, the bias, spare sums and any residual. */
static void size_slice(clp_conv_arguments *a) {
    clp_conv_tiling *t = &a->tiling;
    int64_t out_pitch = clp_round_up(t->block, LANES);
    int64_t pixels = t->images * staged_pixels(a, t->rows, t->columns);
    t->input_elements = clp_round_up((pixels + LANES) * t->pitch + LANES, LANES);
    t->output_elements = (tile_pixels(t) + LANES) * out_pitch;
    t->slice_elements = t->weight_elements + t->extra_elements + t->input_elements +
                        (a->residual.end ? 2 : 1) * t->output_elements + MAX_MIXED * out_pitch;
    t->down = clp_ceil_div(a->h.output, t->rows);
    t->across = clp_ceil_div(a->w.output, t->columns);
}

static bool halve_tile(clp_conv_arguments *a) {
    clp_conv_tiling *t = &a->tiling;
    int *side = t->images > 1                             ? &t->images
                : t->rows * 4 > t->columns && t->rows > 1 ? &t->rows
                                                          : &t->columns;
    if (*side == 1)
        return false;
    *side = *side > 4 && side != &t->images ? (*side + 3) / 4 * 2 : (*side + 1) / 2;
    size_slice(a);
    return true;
}

/* Tiles are wide, since memory is read along rows, but some rows high, to share staged rows. Small
 * planes go several to a tile, to share weights. Tiles shrink to fit the cache and `room`. */
static void choose_tiles(clp_conv_arguments *a, int64_t cache, int64_t room) {
    clp_conv_tiling *t = &a->tiling;
    int64_t phases =
        clp_min(a->h.spacing, MAX_TILE_PIXELS) * clp_min(a->w.spacing, MAX_TILE_PIXELS);
    int64_t pixels =
        clp_max(TILE_PIXELS * clp_min(phases, 4), clp_min(PHASE_PIXELS * phases, MAX_TILE_PIXELS));
    int64_t least_rows = clp_min(clp_min(2 * reach(a->h, t->taps_down, 1) - 2, LANES), a->h.output);
    int64_t columns = balance(a->w.output, clp_max(pixels / clp_max(least_rows, 1), WHOLE_ROW));
    t->columns = (int)(columns < a->w.output ? clp_round_up(columns, LANES) : columns);
    t->rows = (int)balance(a->h.output, clp_max(clp_max(pixels / t->columns, least_rows), 1));
    t->rows += t->rows < a->h.output && t->rows % 2; /* for Winograd's squares */
    int64_t planes = IMAGES_PIXELS * clp_min(phases, 4) / (a->h.output * a->w.output);
    bool is_whole = t->rows == a->h.output && t->columns == a->w.output;
    t->images = (int)balance(a->batch, is_whole ? clp_max(planes, 1) : 1);
    size_slice(a);
    while ((t->input_elements > cache + (LANES + 1) * t->pitch || t->slice_elements > room) &&
           halve_tile(a))
        continue;
}

static int64_t count_tiles(const clp_conv_arguments *a) {
    const clp_conv_tiling *t = &a->tiling;
    return clp_ceil_div(a->batch, t->images) * a->d.output * t->down * t->across;
}

static bool shares_evenly(int64_t tasks, int64_t cores) {
    return tasks % cores == 0 || tasks >= EVEN_SHARE * cores;
}

/* Until every core has work, and then, unless tiles would get small, until they have it evenly. */
static void share_tiles(clp_conv_arguments *a, int64_t tasks_of_tile, int64_t cores) {
    for (int64_t tasks; tasks = count_tiles(a) * tasks_of_tile, !shares_evenly(tasks, cores);)
        if ((tasks > cores && tile_pixels(&a->tiling) < 2 * LEAST_PIXELS) || !halve_tile(a))
            return;
}

/* Each part of a weight gradient costs a copy of the weights to write and add up, so large weights
 * are shared out by channels instead. */
static int64_t count_parts(const clp_plan *plan, int64_t workers, int64_t slabs) {
    const clp_conv_arguments *a = &plan->problem->arguments;
    int64_t parts = clp_min(workers, count_tiles(a)), elements = a->packing.elements;
    while (parts > 1 && (parts * elements > clp_conv_room(plan) / 2 ||
                         (parts * elements > PARTS_BYTES / 4 && workers / (parts / 2) <= slabs)))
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
    return clp_max(a->h.stride, a->w.stride) > 1 << 20 ? "the stride passes 2^20" : NULL;
}

/* With one tap at a time, a cell is used too few times to repay a copy. */
static bool reads_in_place(const clp_conv_arguments *a, int64_t form) {
    bool whole_vectors = form == FORM_DENSE || (form == FORM_DOTS && a->in_channels % LANES == 0);
    return whole_vectors && a->in.c == 1 && a->tiling.taps_down * a->tiling.taps_across == 1;
}

static void make_plan(clp_plan *plan, const clpool_device *device, int64_t form, bool winograd) {
    const clp_problem *problem = plan->problem;
    clp_conv_arguments *a = &plan->problem->arguments;
    clp_conv_tiling *t = &a->tiling;
    if ((plan->unsupported = tiles_unsupported(problem)))
        return;
    int64_t bytes = (int64_t)clpool_dtype_size(problem->sum_type), cores = device->compute_units;
    int64_t workers = cores * WORKERS_PER_CORE, room = clp_conv_room(plan) / 2;
    blocking block = choose_blocking(problem, form);
    block.winograd = winograd;
    choose_packing(a, block, room / workers);
    int64_t blocks = a->groups * t->blocks, slabs = blocks * a->packing.chunks * a->d.size;
    /* Whether work-items move their own slabs, and no packed copy of all weights is shared. */
    bool by_slabs = form == FORM_DENSE && (!a->writes_weights || shares_evenly(slabs, cores) ||
                                           a->packing.elements > room);
    by_slabs &= !problem->keeps_packing || winograd || a->packing.elements > room;
    t->weight_elements = by_slabs ? a->packing.elements / slabs : 0;
    room += room - (by_slabs ? 0 : a->packing.elements);
    int64_t cache = clp_max(clp_min(STAGED_INPUT_BYTES / bytes, room / 4 / workers), LANES);
    choose_pieces(a, winograd ? INT32_MAX : cache);
    t->extra_elements =
        (int)(winograd ? WINOGRAD_TAPS * block.height * (clp_round_up(t->pitch, LANES) + t->block)
                       : 0);
    choose_tiles(a, STAGED_INPUT_BYTES / bytes, t->weight_elements + room / 4 / workers);
    t->reads_in_place = reads_in_place(a, form);

    int64_t parts = 1;
    if (!a->writes_weights) {
        share_tiles(a, blocks, cores);
        workers = clp_min(workers, count_tiles(a) * blocks);
        if (by_slabs && count_tiles(a) < EVEN_SHARE * workers)
            workers = clp_min(workers, cores);
        if (by_slabs && count_tiles(a) > workers &&
            a->packing.elements <= clp_min(KEPT_WEIGHTS_BYTES / bytes, room / 2 / workers))
            t->weight_elements = a->packing.elements;
        size_slice(a);
    }
    workers = clp_max(clp_min(workers, room / (by_slabs ? 1 : 2) / t->slice_elements), 1);
    if (a->writes_weights) {
        share_tiles(a, by_slabs ? cores : 1, cores);
        parts = by_slabs ? 1 : count_parts(plan, workers, slabs);
        workers = parts * clp_min(workers / parts, slabs);
        a->packing.parts = (int)parts;
    } else if (!by_slabs) {
        clp_add_conv_packing(plan, device, 1);
    }
    /* The last block of dot products reads the weights of channels that it then leaves out. */
    if (form == FORM_DOTS)
        clp_conv_reserve(plan, a->packing.elements / (a->groups * a->out_channels) *
                                   (t->blocks * block.vectors - a->out_channels));
    t->start = clp_conv_reserve(plan, workers * t->slice_elements);
    clp_add_conv_kernel(plan, device,
                        a->writes_weights ? &clp_kernel_conv_weight_tiles : &clp_kernel_conv_tiles,
                        CLP_CONV_VECTORS, workers);
    clp_define(plan, "FORM", form);
    clp_define(plan, "VECTORS", block.vectors);
    clp_define(plan, "HEIGHT", block.height);
    if (winograd)
        clp_define(plan, "WINOGRAD", 1);
    if (block.mixed > 1)
        clp_define(plan, "MIXED", block.mixed);
    if (a->writes_weights && !by_slabs)
        clp_add_conv_packing(plan, device, parts);
}

/* Those kernels compile in the window's width, and share out whole rows. */
static bool needs_no_staging(const clp_problem *problem, const clpool_device *device) {
    const clp_conv_arguments *a = &problem->arguments;
    bool adjacent = a->in.c == 1 && a->out.c == 1 && (!a->residual.end || a->residual.c == 1) &&
                    a->out_channels >= LANES;
    bool narrow = a->w.size <= MAX_UNROLLED_TAPS &&
                  a->w.stride * a->w.spacing <= (a->w.dilation == 1 ? 2 : 1);
    return adjacent && narrow && a->in_channels == 1 && !sums_are_wider(problem) &&
           clp_conv_layers(a) * a->h.output >= device->compute_units;
}

/* The weights are packed in one block. Each work-item has its own and a bias, or a part of sums. */
static void plan_unstaged(clp_plan *plan, const clpool_device *device) {
    clp_conv_arguments *a = &plan->problem->arguments;
    clp_conv_set_packing(a, clp_round_up(a->out_channels, LANES), 1);
    a->weights.n = a->weights.group;
    a->tiling.slice_elements = a->packing.elements + a->packing.block;
    int64_t rows = clp_conv_layers(a) * a->h.output, cores = device->compute_units;
    int64_t workers =
        rows < LEAST_ROWS * cores * WORKERS_PER_CORE ? cores : cores * WORKERS_PER_CORE;
    workers = clp_max(clp_min(workers, clp_conv_room(plan) / 2 / a->tiling.slice_elements), 1);
    if (!a->writes_weights)
        a->tiling.start = clp_conv_reserve(plan, workers * a->tiling.slice_elements);
    clp_add_conv_kernel(plan, device,
                        a->writes_weights ? &clp_kernel_conv_weight_channels
                                          : &clp_kernel_conv_channels,
                        CLP_CONV_VECTORS, workers);
    clp_define_conv_depth(plan);
    clp_define(plan, "SIZE_W", a->w.size);
    clp_define(plan, "STRIDE_W", a->w.stride);
    clp_define(plan, "SPACING_W", a->w.spacing);
    if (a->writes_weights)
        clp_add_conv_packing(plan, device, workers);
}

static const char *depthwise_unsupported(const clp_problem *problem) {
    return has_narrow_groups(&problem->arguments)
               ? NULL
               : "groups are not of 1, 2, 4 or 8 channels each way";
}

/* Lanes run across the groups, so the kernels see one. */
static void plan_depthwise(const clp_problem *problem, const clpool_device *device,
                           clp_plan *plan) {
    clp_conv_arguments *a = &plan->problem->arguments;
    a->out_channels *= a->groups;
    a->groups = 1;
    if (needs_no_staging(plan->problem, device))
        plan_unstaged(plan, device);
    else
        make_plan(plan, device, problem->direction == CLP_CONV_BIAS ? FORM_BIAS : FORM_DEPTHWISE,
                  false);
}

static void plan_dots(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    (void)problem;
    make_plan(plan, device, FORM_DOTS, false);
}

static void plan_tiles(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    (void)problem;
    make_plan(plan, device, FORM_DENSE, false);
}

static void plan_winograd(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    (void)problem;
    make_plan(plan, device, FORM_DENSE, true);
}

static bool has_three_adjacent_taps(const clp_conv_axis *axis) {
    return axis->size == 3 && axis->stride * axis->spacing * axis->dilation == 1;
}

static const char *winograd_unsupported(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    return has_three_adjacent_taps(&a->h) && has_three_adjacent_taps(&a->w)
               ? NULL
               : "the window is not 3x3 without stride or dilation";
}

static const char *winograd_not_preferred(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    bool repays = clp_min(a->in_channels, a->out_channels) > LANES &&
                  clp_min(a->h.output, a->w.output) > 1 && clp_conv_pixels(a) >= LEAST_PIXELS;
    return repays ? NULL : "there are too few channels or pixels to repay the transforms";
}

/* Compares the vector operations that one pixel costs either way. */
static const char *dots_not_preferred(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    double taps = (double)clp_conv_layer_taps(a) / (double)a->h.spacing / (double)a->w.spacing;
    double dots = (double)a->out_channels *
                  (taps * (double)clp_ceil_div(a->in_channels, LANES) +
                   LANE_SUM_COST * (double)clp_ceil_div(a->in_channels, LEAST_DOT_CHUNK));
    if (a->out_channels > MAX_DOT_CHANNELS || dots >= taps * (double)a->in_channels)
        return "output channels fill the lanes better";
    return NULL;
}

const clp_variant clp_conv_cpu_depthwise = {"cpu_depthwise", CLP_FOR_CPU, depthwise_unsupported,
                                            NULL, plan_depthwise};
const clp_variant clp_conv_cpu_dots = {"cpu_dots", CLP_FOR_CPU, NULL, dots_not_preferred,
                                       plan_dots};
const clp_variant clp_conv_cpu_tiles = {"cpu_tiles", CLP_FOR_CPU, NULL, NULL, plan_tiles};
const clp_variant clp_conv_cpu_winograd = {"cpu_winograd", CLP_FOR_CPU | CLP_ON_REQUEST,
                                           winograd_unsupported, winograd_not_preferred,
                                           plan_winograd};
