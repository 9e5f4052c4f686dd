#include "ops/split/variants.h"

#include "core/arithmetic.h"
#include "core/tensor.h"
#include "kernel_sources.h"
#include "ops/defines.h"

enum {
    CPU_LANES = 16,
    GPU_VECTOR_BYTES = 16,
    GPU_TURNS = 8, /* accesses that a work-item has in flight */
    GPU_TILE_SIDE = 64,
    GPU_GROUP = 256,
    LINE_BYTES = 64,
    TILE_BYTES = 64 << 10,
    STREAMED_TILE_BYTES = 256 << 10, /* each ends by waiting for its stores */
    TURNED_TILE_BYTES = 512 << 10,
    TURNED_COLUMNS = 2048,
    MAX_WOVEN_CHANNELS = 8,       /* shuffles, and the time to compile them, grow with the square */
    LEAST_WOVEN_BYTES = 32 << 10, /* less is not worth a program of its own */
    LARGEST_CACHE = 32 << 20,     /* any more is shared with other cores' work */
};

_Static_assert(MAX_WOVEN_CHANNELS <= CLP_SPLIT_PIECES, "one launch weaves whole rows");

typedef clp_split_problem problem;
typedef clp_split_plan plan;

static void define(plan *r, const char *name, int64_t value) {
    clp_append_define(r->defines, sizeof r->defines, name, value);
}

static int64_t element_size(const problem *p) {
    return (int64_t)clpool_dtype_size(p->dtype);
}

static int64_t tile_elements(const plan *r, const problem *p) {
    return (r->arguments.streams ? STREAMED_TILE_BYTES : TILE_BYTES) / element_size(p);
}

/* Types of one size share a program, unless they are added as floats. */
static clpool_dtype kernel_type(const problem *p) {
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

/* Gives each tile a work-item. Those of the CPU variants, whose groups are 1, work alone. */
static void cover(plan *r, const problem *p, const clp_kernel_source *source, int64_t lanes,
                  int64_t columns, int64_t rows) {
    clp_split_arguments *a = &r->arguments;
    a->tile_columns = columns;
    a->tile_rows = (int)rows;
    a->work_items = clp_ceil_div(a->shape[0], columns) * clp_ceil_div(a->shape[1], rows);
    for (int d = 2; d < a->rank; d++)
        a->work_items *= a->shape[d];
    r->source = source;
    r->work_items = (size_t)clp_round_up(a->work_items, (int64_t)r->group_size);
    define(r, "LANES", lanes);
    define(r, "WIDE_OFFSETS",
           r->group_size == 1 || !p->small_offsets || clp_wide_offsets_are_forced());
}

/* Woven: a few channels, each tensor's either interleaved or planar. */

static int rows_axis(const clp_split_arguments *a) {
    return a->axis == 0;
}

static bool is_planar(const clp_split_arguments *a, const clp_word *strides) {
    return strides[rows_axis(a)] == 1 || a->shape[rows_axis(a)] == 1;
}

static bool is_interleaved(const clp_split_arguments *a, const clp_word *strides, int64_t width) {
    return strides[a->axis] == 1 && (strides[rows_axis(a)] == width || a->shape[rows_axis(a)] == 1);
}

static const char *weaving_unsupported(const problem *p) {
    const clp_split_arguments *a = &p->arguments;
    if (p->length > MAX_WOVEN_CHANNELS)
        return "the runs are long";
    bool regular = is_planar(a, a->whole_strides) || is_interleaved(a, a->whole_strides, p->length);
    for (int k = 0; k < a->count; k++)
        regular &= p->parts[k] == CLP_ZEROS || is_planar(a, a->pieces[k].strides) ||
                   is_interleaved(a, a->pieces[k].strides, a->pieces[k].size);
    return regular ? NULL : "a tensor is neither interleaved nor planar";
}

/* The sizes are compiled in, which a batch's must not be. */
static const char *weaving_not_preferred(const problem *p) {
    const clp_split_arguments *a = &p->arguments;
    if (p->bytes < LEAST_WOVEN_BYTES)
        return "the tensor is small";
    if (p->cuts_batch && (a->axis != 0 || a->shape[1] < GPU_GROUP))
        return "the axis is the batch";
    bool interleaved = is_interleaved(a, a->whole_strides, p->length);
    for (int k = 0; k < a->count; k++)
        interleaved |=
            a->pieces[k].size > 1 && is_interleaved(a, a->pieces[k].strides, a->pieces[k].size);
    return interleaved ? NULL : "nothing is interleaved";
}

static void define_channels(plan *r, const problem *p) {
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
    define(r, "CHANNELS", p->length);
    define(r, "JOINS", a->joins);
    define(r, "WHOLE_PLANAR", !is_interleaved(a, a->whole_strides, p->length));
    define(r, "PIECES", (int64_t)pieces);
    define(r, "FIRSTS", (int64_t)firsts);
    define(r, "LASTS", (int64_t)lasts);
    define(r, "PLANAR", (int64_t)planar);
}

static void weave(plan *r, const problem *p, const clp_kernel_source *source, int64_t lanes,
                  int64_t rows) {
    clp_split_arguments *a = &r->arguments;
    define_channels(r, p);
    a->pieces[0].whole_offset -= p->positions[0] * a->whole_strides[a->axis];
    if (a->axis != 0) {
        clp_swap_split_axes(a, a->axis, 1);
        clp_swap_split_axes(a, 1, 0);
    }
    cover(r, p, source, lanes, MAX_WOVEN_CHANNELS, rows);
}

static void plan_cpu_woven(plan *r, const problem *p) {
    weave(r, p, &clp_kernel_move_woven, CPU_LANES,
          clp_round_up(tile_elements(r, p) / p->length, 4 * CPU_LANES));
}

static void plan_gpu_woven(plan *r, const problem *p) {
    int64_t vector = GPU_VECTOR_BYTES / element_size(p);
    define(r, "VECTOR", vector);
    weave(r, p, &clp_kernel_move_strands, 1, vector);
}

/* Transposed: some part is contiguous along another axis than the whole. Returns it, or 0. */
static int turned_axis(const problem *p) {
    const clp_split_arguments *a = &p->arguments;
    for (const clp_piece *piece = a->pieces; piece < a->pieces + a->count; piece++)
        for (int d = 1; d < a->rank && piece->strides[0] != 1; d++)
            if (piece->strides[d] == 1 && (d != a->axis || piece->size > 1))
                return d;
    return 0;
}

static const char *turning_unsupported(const problem *p) {
    return turned_axis(p) ? NULL : "the memory orders agree";
}

static void plan_cpu_transposed(plan *r, const problem *p) {
    clp_swap_split_axes(&r->arguments, 1, turned_axis(p));
    define(r, "TURNS", 1);
    int64_t columns = clp_min(r->arguments.shape[0], TURNED_COLUMNS);
    cover(r, p, &clp_kernel_move_tiles, CPU_LANES, columns,
          clp_round_up(TURNED_TILE_BYTES / element_size(p) / columns, 4 * CPU_LANES));
}

/* A tile is no larger than 16 elements or 32 bytes a work-item, and narrower where a piece is. */
static void plan_gpu_transposed(plan *r, const problem *p) {
    clp_split_arguments *a = &r->arguments;
    clp_swap_split_axes(a, 1, turned_axis(p));
    int64_t group = (int64_t)r->group_size, sides[2];
    for (int d = 0; d < 2; d++) {
        int64_t length = a->shape[d] / (d == a->axis ? a->count : 1);
        sides[d] = clp_min(GPU_TILE_SIDE / (length > GPU_TILE_SIDE / 2 ? 1 : 4), group);
    }
    while (sides[0] * sides[1] > clp_min(16, 32 / element_size(p)) * group)
        sides[sides[1] >= sides[0]] /= 2;
    line_up(a, a->axis < 2 ? sides[a->axis] : 1);
    define(r, "GROUP_SIZE", group);
    define(r, "WIDTH", sides[0]);
    define(r, "HEIGHT", sides[1]);
    cover(r, p, &clp_kernel_move_squares, 1, sides[0], sides[1]);
    r->work_items = (size_t)a->work_items * r->group_size;
}

/* Runs: whole vectors wherever columns are contiguous. */

static void plan_cpu_runs(plan *r, const problem *p) {
    int64_t tile = tile_elements(r, p), columns = clp_min(r->arguments.shape[0], tile);
    define(r, "TURNS", 0);
    cover(r, p, &clp_kernel_move_tiles, CPU_LANES, columns, tile / columns);
}

static const char *runs_unsupported(const problem *p) {
    bool contiguous = p->arguments.whole_strides[0] == 1;
    for (int k = 0; k < p->arguments.count; k++)
        contiguous &= p->parts[k] == CLP_ZEROS || p->arguments.pieces[k].strides[0] == 1;
    return contiguous ? NULL : "the runs are not contiguous";
}

static const char *staging_unsupported(const problem *p) {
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

static const char *staging_not_preferred(const problem *p) {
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

static void plan_cpu_staged(plan *r, const problem *p) {
    int64_t columns = r->arguments.shape[0];
    cover(r, p, &clp_kernel_move_staged, CPU_LANES, columns, tile_elements(r, p) / columns);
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

static void plan_gpu_runs(plan *r, const problem *p) {
    clp_split_arguments *a = &r->arguments;
    int64_t vector = GPU_VECTOR_BYTES / element_size(p);
    vector = runs_are_aligned(a, vector) ? vector : 1;
    int64_t turns = vector > 1 ? GPU_TURNS / 2 : GPU_TURNS, row = CLP_RUN_TEAM * turns * vector;
    bool along_row = a->shape[0] / (a->axis == 0 ? a->count : 1) >= 4 * row || a->shape[1] < turns;
    int64_t sides[] = {along_row ? row : vector, along_row ? 1 : turns};
    line_up(a, a->axis < 2 ? sides[a->axis] : 1);
    define(r, "VECTOR", vector);
    define(r, "TURNS", turns);
    cover(r, p, &clp_kernel_move_runs, 1, sides[0], sides[1]);
    if (along_row)
        r->work_items = (size_t)clp_round_up(a->work_items * CLP_RUN_TEAM, (int64_t)r->group_size);
}

static void plan_general(plan *r, const problem *p) {
    cover(r, p, &clp_kernel_move_elements, 1, 1, 1);
}

/* The two tests return NULL, or the reason against. Either may be left out. */
typedef struct variant {
    const char *name;
    bool for_cpu;
    void (*prepare)(plan *r, const problem *p);
    const char *(*unsupported)(const problem *p);   /* it cannot run */
    const char *(*not_preferred)(const problem *p); /* a later variant is better */
} variant;

static const variant variants[] = {
    {"cpu_woven", true, plan_cpu_woven, weaving_unsupported, weaving_not_preferred},
    {"cpu_transposed", true, plan_cpu_transposed, turning_unsupported, NULL},
    {"cpu_staged", true, plan_cpu_staged, staging_unsupported, staging_not_preferred},
    {"cpu_runs", true, plan_cpu_runs, NULL, NULL},
    {"gpu_woven", false, plan_gpu_woven, weaving_unsupported, weaving_not_preferred},
    {"gpu_transposed", false, plan_gpu_transposed, turning_unsupported, NULL},
    {"gpu_runs", false, plan_gpu_runs, runs_unsupported, NULL},
    {"general", false, plan_general, NULL, NULL},
};

const char *clp_split_variant_name(size_t position) {
    return position < CLP_COUNT(variants) ? variants[position].name : NULL;
}

typedef struct choosing {
    problem posed;
    const clpool_device *device;
    plan *made;
} choosing;

static const char *name_at(void *context, size_t position, bool *at_home) {
    bool cpu = clp_suits_cpu_kernels(((const choosing *)context)->device);
    *at_home = position >= CLP_COUNT(variants) - 1 || variants[position].for_cpu == cpu;
    return clp_split_variant_name(position);
}

static void prepare(const variant *chosen, const problem *p, const clpool_device *device, plan *r) {
    bool on_cpu = clp_suits_cpu_kernels(device) && chosen->for_cpu;
    int64_t group = clp_knob_or(&p->knobs, CLP_KNOB_GROUP, GPU_GROUP);
    int64_t cache =
        device->cache_bytes ? clp_min(device->cache_bytes, LARGEST_CACHE) : LARGEST_CACHE;
    *r = (plan){.variant = chosen->name, .arguments = p->arguments};
    while (group > device->max_work_group_size)
        group /= 2;
    r->group_size = chosen->for_cpu ? 1 : (size_t)group;
    r->arguments.streams = on_cpu && clp_knob_or(&p->knobs, CLP_KNOB_STREAMING, p->bytes > cache);
    line_up(&r->arguments, 1);
    define(r, "DTYPE", kernel_type(p));
    define(r, "ADDS", p->adds);
    define(r, "WIDE_VALUES", 0);
    define(r, "ON_CPU", on_cpu);
    chosen->prepare(r, p);
}

static const char *plan_at(void *context, size_t position, const clp_knobs *knobs, bool picky) {
    choosing *c = context;
    const variant *each = &variants[position];
    c->posed.knobs = *knobs;
    const char *reason = each->unsupported ? each->unsupported(&c->posed) : NULL;
    if (!reason && picky && each->not_preferred)
        reason = each->not_preferred(&c->posed);
    if (!reason)
        prepare(each, &c->posed, c->device, c->made);
    return reason;
}

clpool_status clp_plan_split(const problem *p, const clpool_device *device, const clp_guide *guide,
                             plan *r, char *details, size_t size) {
    choosing c = {*p, device, r};
    return clp_choose(&(clp_menu){&c, name_at, plan_at}, guide, details, size);
}
