/* The ways to run a split or concat, in order of preference. */
#include "ops/split/problem.h"

#include "core/arithmetic.h"
#include "core/tensor.h"
#include "kernel_sources.h"

enum {
    CPU_LANES = 16,
    GPU_VECTOR_BYTES = 16,
    GPU_UNROLL = 8, /* accesses that a work-item has in flight */
    GPU_TILE_SIDE = 64,
    GPU_GROUP = 256,
    LINE_BYTES = 64,
    TILE_BYTES = 64 << 10,
    STREAMED_TILE_BYTES = 256 << 10, /* each ends by waiting for its stores */
    TRANSPOSED_TILE_BYTES = 512 << 10,
    TRANSPOSED_COLUMNS = 2048,
    MAX_INTERLEAVED_CHANNELS = 8, /* shuffles, and the time to compile them, grow with the square */
    LEAST_INTERLEAVED_BYTES = 32 << 10, /* less is not worth a program of its own */
    LARGEST_CACHE = 32 << 20,           /* any more is shared with other cores' work */
};

_Static_assert(MAX_INTERLEAVED_CHANNELS <= CLP_SPLIT_PIECES, "one launch interleaves whole rows");

static int64_t element_size(const clp_problem *p) {
    return (int64_t)clpool_dtype_size(p->dtype);
}

static int64_t tile_elements(const clp_plan *plan, const clp_problem *p) {
    return (plan->problem->arguments.streams ? STREAMED_TILE_BYTES : TILE_BYTES) / element_size(p);
}

/* Types of one size share a program, unless they are added as floats. */
static clpool_dtype kernel_type(const clp_problem *p) {
    static const clpool_dtype by_size[] = {
        [1] = CLPOOL_UINT8, [2] = CLPOOL_UINT16, [4] = CLPOOL_INT32, [8] = CLPOOL_INT64};
    return p->adds && clp_is_float(p->dtype) ? p->dtype : by_size[element_size(p)];
}

/* Lays the pieces end to end on the cut axis, each from a multiple of `unit`. */
static void line_up(clp_split_arguments *a, int64_t unit) {
    int64_t end = 0;
    for (int k = 0; k < a->count; k++) {
        a->pieces[k].start = clp_round_up(end, unit);
        end = a->pieces[k].start + a->pieces[k].size;
    }
    a->shape[a->axis] = end;
}

static void start(const clp_problem *p, const clpool_device *device, clp_plan *plan, bool serial) {
    clp_split_arguments *a = &plan->problem->arguments;
    bool on_cpu = clp_suits_cpu_kernels(device) && serial;
    int64_t cache =
        device->cache_bytes ? clp_min(device->cache_bytes, LARGEST_CACHE) : LARGEST_CACHE;
    clp_add_kernel(plan, NULL)->group_size =
        serial ? 1 : clp_fit_group(device, clp_knob_or(&p->knobs, CLP_KNOB_GROUP, GPU_GROUP));
    a->streams = on_cpu && clp_knob_or(&p->knobs, CLP_KNOB_STREAMING, p->bytes > cache);
    line_up(a, 1);
    clp_define(plan, "DTYPE", kernel_type(p));
    clp_define(plan, "ADDS", p->adds);
    clp_define(plan, "WIDE_VALUES", 0);
    clp_define(plan, "ON_CPU", on_cpu);
}

/* Gives each tile a work-item. Those of the CPU variants, whose groups are 1, work alone. */
static void cover(clp_plan *plan, const clp_problem *p, const clp_kernel_source *source,
                  int64_t lanes, int64_t columns, int64_t rows) {
    clp_split_arguments *a = &plan->problem->arguments;
    a->tile_columns = columns;
    a->tile_rows = (int)rows;
    a->work_items = clp_ceil_div(a->shape[0], columns) * clp_ceil_div(a->shape[1], rows);
    for (int d = 2; d < a->rank; d++)
        a->work_items *= a->shape[d];
    plan->kernels->source = source;
    plan->kernels->work_items = clp_round_up(a->work_items, plan->kernels->group_size);
    clp_define(plan, "LANES", lanes);
    clp_define(plan, "WIDE_OFFSETS", plan->kernels->group_size == 1 || !p->small_offsets);
}

/* Interleaved: a few channels, each tensor's either interleaved or planar. */

static int rows_axis(const clp_split_arguments *a) {
    return a->axis == 0;
}

static bool is_planar(const clp_split_arguments *a, const clp_word *strides) {
    return strides[rows_axis(a)] == 1 || a->shape[rows_axis(a)] == 1;
}

static bool is_interleaved(const clp_split_arguments *a, const clp_word *strides, int64_t width) {
    return strides[a->axis] == 1 && (strides[rows_axis(a)] == width || a->shape[rows_axis(a)] == 1);
}

static const char *interleaving_unsupported(const clp_problem *p) {
    const clp_split_arguments *a = &p->arguments;
    if (p->length > MAX_INTERLEAVED_CHANNELS)
        return "the runs are long";
    bool regular = is_planar(a, a->whole_strides) || is_interleaved(a, a->whole_strides, p->length);
    for (int k = 0; k < a->count; k++)
        regular &= p->parts[k] == CLP_ZEROS || is_planar(a, a->pieces[k].strides) ||
                   is_interleaved(a, a->pieces[k].strides, a->pieces[k].size);
    return regular ? NULL : "a tensor is neither interleaved nor planar";
}

/* The sizes are compiled in, which a batch's must not be. */
static const char *interleaving_not_preferred(const clp_problem *p) {
    const clp_split_arguments *a = &p->arguments;
    if (p->bytes < LEAST_INTERLEAVED_BYTES)
        return "the tensor is small";
    if (p->cuts_batch && (a->axis != 0 || a->shape[1] < GPU_GROUP))
        return "the axis is the batch";
    bool interleaved = is_interleaved(a, a->whole_strides, p->length);
    for (int k = 0; k < a->count; k++)
        interleaved |=
            a->pieces[k].size > 1 && is_interleaved(a, a->pieces[k].strides, a->pieces[k].size);
    return interleaved ? NULL : "nothing is interleaved";
}

static void define_channels(clp_plan *plan, const clp_problem *p) {
    const clp_split_arguments *a = &p->arguments;
    uint64_t pieces = 0, firsts = 0, lasts = 0, planar = 0;
    for (int64_t c = p->length - 1; c >= 0; c--) {
        int64_t k = a->count - 1;
        while (k > 0 && p->positions[k] > c)
            k--;
        int64_t first = p->positions[k], size = a->pieces[k].size;
        bool kept = first <= c && c < first + size && p->parts[k] != CLP_ZEROS;
        pieces = pieces << 4 | (uint64_t)(kept ? k : CLP_NO_PIECE);
        firsts = firsts << 4 | (uint64_t)(kept ? first : c);
        lasts = lasts << 4 | (uint64_t)(kept ? first + size - 1 : c);
        planar = planar << 4 | (!kept || !is_interleaved(a, a->pieces[k].strides, size));
    }
    clp_define(plan, "CHANNELS", p->length);
    clp_define(plan, "JOINS", a->joins);
    clp_define(plan, "WHOLE_PLANAR", !is_interleaved(a, a->whole_strides, p->length));
    clp_define(plan, "PIECES", (int64_t)pieces);
    clp_define(plan, "FIRSTS", (int64_t)firsts);
    clp_define(plan, "LASTS", (int64_t)lasts);
    clp_define(plan, "PLANAR", (int64_t)planar);
}

static void interleave(clp_plan *plan, const clp_problem *p, const clp_kernel_source *source,
                       int64_t lanes, int64_t rows) {
    clp_split_arguments *a = &plan->problem->arguments;
    define_channels(plan, p);
    a->pieces[0].whole_offset -= p->positions[0] * a->whole_strides[a->axis];
    if (a->axis != 0) {
        clp_swap_split_axes(a, a->axis, 1);
        clp_swap_split_axes(a, 1, 0);
    }
    cover(plan, p, source, lanes, MAX_INTERLEAVED_CHANNELS, rows);
}

static void plan_cpu_interleaved(const clp_problem *p, const clpool_device *device,
                                 clp_plan *plan) {
    start(p, device, plan, true);
    interleave(plan, p, &clp_kernel_move_interleaved_lanes, CPU_LANES,
               clp_round_up(tile_elements(plan, p) / p->length, 4 * CPU_LANES));
}

static void plan_gpu_interleaved(const clp_problem *p, const clpool_device *device,
                                 clp_plan *plan) {
    start(p, device, plan, false);
    int64_t vector = GPU_VECTOR_BYTES / element_size(p);
    clp_define(plan, "VECTOR", vector);
    interleave(plan, p, &clp_kernel_move_interleaved_packets, 1, vector);
}

/* Transposed: some part is contiguous along another axis than the whole. Returns it, or 0. */
static int transposed_axis(const clp_problem *p) {
    const clp_split_arguments *a = &p->arguments;
    for (const clp_piece *piece = a->pieces; piece < a->pieces + a->count; piece++)
        for (int d = 1; d < a->rank && piece->strides[0] != 1; d++)
            if (piece->strides[d] == 1 && (d != a->axis || piece->size > 1))
                return d;
    return 0;
}

static const char *transposing_unsupported(const clp_problem *p) {
    return transposed_axis(p) ? NULL : "the memory orders agree";
}

static void plan_cpu_transposed(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    start(p, device, plan, true);
    clp_swap_split_axes(&plan->problem->arguments, 1, transposed_axis(p));
    clp_define(plan, "TRANSPOSES", 1);
    int64_t columns = clp_min(plan->problem->arguments.shape[0], TRANSPOSED_COLUMNS);
    cover(plan, p, &clp_kernel_move_tiles, CPU_LANES, columns,
          clp_round_up(TRANSPOSED_TILE_BYTES / element_size(p) / columns, 4 * CPU_LANES));
}

/* A tile is no larger than 16 elements or 32 bytes a work-item, and narrower where a piece is. */
static void plan_gpu_transposed(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    start(p, device, plan, false);
    clp_split_arguments *a = &plan->problem->arguments;
    clp_swap_split_axes(a, 1, transposed_axis(p));
    int64_t group = plan->kernels->group_size, sides[2];
    for (int d = 0; d < 2; d++) {
        int64_t length = a->shape[d] / (d == a->axis ? a->count : 1);
        sides[d] = clp_min(GPU_TILE_SIDE / (length > GPU_TILE_SIDE / 2 ? 1 : 4), group);
    }
    while (sides[0] * sides[1] > clp_min(16, 32 / element_size(p)) * group)
        sides[sides[1] >= sides[0]] /= 2;
    line_up(a, a->axis < 2 ? sides[a->axis] : 1);
    clp_define(plan, "GROUP_SIZE", group);
    clp_define(plan, "WIDTH", sides[0]);
    clp_define(plan, "HEIGHT", sides[1]);
    cover(plan, p, &clp_kernel_move_squares, 1, sides[0], sides[1]);
    plan->kernels->work_items = a->work_items * plan->kernels->group_size;
}

/* Runs: whole vectors wherever columns are contiguous. */

static void plan_cpu_runs(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    start(p, device, plan, true);
    int64_t tile = tile_elements(plan, p),
            columns = clp_min(plan->problem->arguments.shape[0], tile);
    clp_define(plan, "TRANSPOSES", 0);
    cover(plan, p, &clp_kernel_move_tiles, CPU_LANES, columns, tile / columns);
}

static const char *runs_unsupported(const clp_problem *p) {
    bool contiguous = p->arguments.whole_strides[0] == 1;
    for (int k = 0; k < p->arguments.count; k++)
        contiguous &= p->parts[k] == CLP_ZEROS || p->arguments.pieces[k].strides[0] == 1;
    return contiguous ? NULL : "the runs are not contiguous";
}

static const char *staging_unsupported(const clp_problem *p) {
    const clp_split_arguments *a = &p->arguments;
    if (p->adds)
        return "it adds";
    if (a->axis != 0 || p->length * element_size(p) > CLP_MAX_STAGED_ROW)
        return "the runs are long";
    bool regular = a->joins ? a->whole_strides[1] == p->length : a->whole_strides[1] > 0;
    int64_t covered = 0;
    for (int k = 0; k < a->count; k++) {
        const clp_piece *piece = &a->pieces[k];
        covered += piece->size;
        regular &= p->parts[k] == CLP_ZEROS ||
                   (a->joins ? piece->strides[1] > 0 : piece->strides[1] == piece->size);
    }
    return regular && (!a->joins || covered == p->length) ? runs_unsupported(p)
                                                          : "an output has gaps between its rows";
}

static const char *staging_not_preferred(const clp_problem *p) {
    const clp_split_arguments *a = &p->arguments;
    int64_t line = LINE_BYTES / element_size(p), edges = 0;
    if (p->bytes <= LARGEST_CACHE)
        return "the tensor may stay in the cache";
    if (p->length < line)
        return "a row is under a cache line";
    for (int k = 0; k < a->count; k++)
        edges |= a->pieces[k].whole_offset | a->pieces[k].size;
    return a->joins && edges % line == 0 ? "the parts' rows are whole cache lines" : NULL;
}

static void plan_cpu_staged(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    start(p, device, plan, true);
    int64_t columns = plan->problem->arguments.shape[0];
    cover(plan, p, &clp_kernel_move_staged, CPU_LANES, columns, tile_elements(plan, p) / columns);
}

/* Whether every run starts and ends at a multiple of `vector` elements. */
static bool runs_are_aligned(const clp_split_arguments *a, int64_t vector) {
    int64_t bits = 0;
    for (const clp_piece *piece = a->pieces; piece < a->pieces + a->count; piece++) {
        bits |= piece->whole_offset | piece->offset | (a->axis == 0 ? piece->size : a->shape[0]);
        for (int d = 1; d < a->rank; d++)
            if ((d == a->axis ? piece->size : a->shape[d]) > 1)
                bits |= a->whole_strides[d] | piece->strides[d];
    }
    return bits % vector == 0;
}

static void plan_gpu_runs(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    start(p, device, plan, false);
    clp_split_arguments *a = &plan->problem->arguments;
    int64_t vector = GPU_VECTOR_BYTES / element_size(p);
    vector = runs_are_aligned(a, vector) ? vector : 1;
    int64_t unroll = vector > 1 ? GPU_UNROLL / 2 : GPU_UNROLL, row = CLP_RUN_TEAM * unroll * vector;
    bool along_row = a->shape[0] / (a->axis == 0 ? a->count : 1) >= 4 * row || a->shape[1] < unroll;
    int64_t sides[] = {along_row ? row : vector, along_row ? 1 : unroll};
    line_up(a, a->axis < 2 ? sides[a->axis] : 1);
    clp_define(plan, "VECTOR", vector);
    clp_define(plan, "UNROLL_COUNT", unroll);
    cover(plan, p, &clp_kernel_move_runs, 1, sides[0], sides[1]);
    plan->path = along_row;
    if (along_row)
        plan->kernels->work_items =
            clp_round_up(a->work_items * CLP_RUN_TEAM, plan->kernels->group_size);
}

static void plan_general(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    start(p, device, plan, false);
    cover(plan, p, &clp_kernel_move_elements, 1, 1, 1);
}

static const clp_variant *const variants[] = {
    &(const clp_variant){"cpu_woven", CLP_FOR_CPU, interleaving_unsupported,
                         interleaving_not_preferred, plan_cpu_interleaved},
    &(const clp_variant){"cpu_transposed", CLP_FOR_CPU, transposing_unsupported, NULL,
                         plan_cpu_transposed},
    &(const clp_variant){"cpu_staged", CLP_FOR_CPU, staging_unsupported, staging_not_preferred,
                         plan_cpu_staged},
    &(const clp_variant){"cpu_runs", CLP_FOR_CPU, NULL, NULL, plan_cpu_runs},
    &(const clp_variant){"gpu_woven", CLP_FOR_GPU, interleaving_unsupported,
                         interleaving_not_preferred, plan_gpu_interleaved},
    &(const clp_variant){"gpu_transposed", CLP_FOR_GPU, transposing_unsupported, NULL,
                         plan_gpu_transposed},
    &(const clp_variant){"gpu_runs", CLP_FOR_GPU, runs_unsupported, NULL, plan_gpu_runs},
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_general},
    NULL,
};

const clp_variant *const *clp_split_variants_of(const clp_op *op) {
    (void)op;
    return variants;
}
