/* GPU variants for small windows, in which a work-item holds a block of them in registers. */
#include "ops/pool/gpu_plan.h"
#include "ops/pool/variants.h"

enum {
    MAX_ROWS = 8,
    MAX_COLUMNS = 4,
    MAX_WORDS = 72,    /* of registers, for what a block reads */
    MAX_RESULTS = 32,  /* likewise, or twice as many where each is final at once */
    ENOUGH_BYTES = 64, /* a work-item, where a larger block would share nothing */
    /* Instructions, roughly. */
    BLOCK_COST = 64,
    PACKET_COST = 6,
    ELEMENT_COST = 3
};

/* Windows, and the elements of a vector on the full-size side. */
typedef struct block {
    int64_t rows, columns, vector;
} block;

static bool overlaps(const clp_pool_arguments *a) {
    return clp_extent(&a->h) > a->h.stride || clp_extent(&a->w) > a->w.stride;
}

/* How many cells, or windows, a block reads along an axis. */
static int64_t reach(const clp_problem *problem, const clp_pool_axis *axis, int64_t windows) {
    return clp_is_backward(problem) ? windows + (clp_extent(axis) - 1) / axis->stride
                                    : (windows - 1) * axis->stride + clp_extent(axis);
}

static int64_t pooled_vector(const clp_problem *problem, clp_lane_axis along, block b) {
    return along == CLP_ALONG_C ? b.vector : clp_gpu_vector(problem, along, false, b.columns);
}

/* The instructions that a block spends on each window, or 0 if it should not be that large. */
static double cost_of(const clp_problem *problem, clp_lane_axis along, block b, bool smallest) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t channels = along == CLP_ALONG_C ? b.vector : 1, windows = b.rows * b.columns * channels;
    int64_t cells = windows * a->h.stride * a->w.stride;
    int64_t vector = clp_is_backward(problem) ? pooled_vector(problem, along, b) : b.vector;
    int64_t rows = reach(problem, &a->h, b.rows), row = reach(problem, &a->w, b.columns) * channels;
    int64_t packets = rows * clp_ceil_div(row, vector),
            size = (int64_t)clpool_dtype_size(problem->dtype);
    int64_t bytes = size * (1 + (a->views[SLOT_X].end != 0));
    if (clp_is_backward(problem) && a->coding.type != TYPE_NONE)
        bytes += (int64_t)clpool_dtype_size((clpool_dtype)a->coding.type);
    int64_t results = (clp_is_backward(problem) ? cells : windows) * clp_value_bytes(problem) / 4;
    if (clp_max(rows * row * bytes / 4, packets) > MAX_WORDS ||
        results > MAX_RESULTS * (overlaps(a) ? 1 : 2) ||
        (!overlaps(a) && !smallest && cells * size > ENOUGH_BYTES))
        return 0;
    int64_t full_packets = clp_is_backward(problem) ? cells / b.vector : 0;
    return (double)(BLOCK_COST + (packets + full_packets) * PACKET_COST +
                    rows * row * ELEMENT_COST) /
           (double)windows;
}

/* Blocks are as narrow as their vectors allow, or a word wide, so that neighbours' accesses are
 * adjacent, unless the channels of one column fill sectors by themselves. */
static block choose_block(const clp_problem *problem, clp_lane_axis along) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t size = (int64_t)clpool_dtype_size(problem->dtype);
    bool fills_sectors = along == CLP_ALONG_C && a->channels * size >= CLP_GPU_SECTOR_BYTES;
    int64_t tallest =
        clp_is_unit_axis(&a->h) ? 1 : clp_knob_or(&problem->knobs, CLP_KNOB_STRIP, MAX_ROWS);
    block best = {1, 1, 1};
    double least = 0;
    for (int64_t vector = clp_gpu_vector(problem, along, true, 0); vector > 0; vector /= 2) {
        int64_t narrowest = along == CLP_ALONG_C ? 1 : vector / clp_gcd(vector, a->w.stride);
        int64_t widest = fills_sectors                                    ? MAX_COLUMNS
                         : along == CLP_ALONG_W && a->w.stride * size < 4 ? clp_max(narrowest, 2)
                                                                          : narrowest;
        for (int64_t columns = narrowest; columns <= widest; columns *= 2)
            for (int64_t rows = 1; rows <= tallest; rows *= 2) {
                block b = {rows, columns, vector};
                double cost = cost_of(problem, along, b, rows == 1 && columns == narrowest);
                if (cost > 0 && (least == 0 || cost < least)) {
                    best = b;
                    least = cost;
                }
            }
    }
    return best;
}

/* Where windows overlap, a group takes fewer channels and more columns, whose shared cells then
 * come from its own cache. */
static int64_t inner_channels(const clp_pool_arguments *a, int64_t vectors) {
    for (int64_t inner = 32; inner >= 16 && overlaps(a); inner--)
        if (vectors % inner == 0)
            return inner;
    return vectors;
}

static void make_plan(const clp_problem *given, const clpool_device *device, clp_plan *plan,
                      clp_lane_axis along) {
    clp_problem problem = clp_gpu_stack_rows(given, along);
    const clp_pool_arguments *a = &problem.arguments;
    block b = choose_block(&problem, along);
    int64_t pooled = pooled_vector(&problem, along, b);
    int64_t group = clp_gpu_group(&problem, device, CLP_GPU_GROUP / 2);
    bool is_backward = clp_is_backward(&problem);
    clp_start_gpu_plan(
        plan, &problem, device,
        is_backward
            ? (clp_gpu_shape){&clp_kernel_gpu_backward_blocks, along, group, pooled, b.vector}
            : (clp_gpu_shape){&clp_kernel_gpu_reduce_blocks, along, group, b.vector, pooled});
    clp_define_gpu_window(plan);
    clp_define(plan, "ROWS", b.rows);
    clp_define(plan, "COLUMNS", b.columns);
    /* A backward pass's tiles lie on the rows of windows, which padding shifts against the cells.
     */
    clp_grid grid = {
        a->channels / (along == CLP_ALONG_C ? b.vector : 1), is_backward ? a->d.input : a->d.output,
        is_backward ? clp_ceil_div(a->h.input + a->h.pad % a->h.stride, a->h.stride) : a->h.output,
        is_backward ? clp_ceil_div(a->w.input, a->w.stride) : a->w.output};
    grid.h = clp_ceil_div(grid.h, b.rows);
    grid.w = clp_ceil_div(grid.w, b.columns);
    clp_set_gpu_grid(plan, &problem, grid, along == CLP_ALONG_C ? inner_channels(a, grid.c) : 1,
                     group);
}

static void plan_rows(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    make_plan(problem, device, plan, CLP_ALONG_W);
}

static void plan_channels(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    make_plan(problem, device, plan, CLP_ALONG_C);
}

static const char *rows_unsupported(const clp_problem *problem) {
    const char *reason = clp_rows_unsupported(problem);
    return reason ? reason : clp_gpu_block_unsupported(problem);
}

static const char *channels_unsupported(const clp_problem *problem) {
    const char *reason = clp_channels_unsupported(problem);
    return reason ? reason : clp_gpu_block_unsupported(problem);
}

static const char *local_rows_unsupported(const clp_problem *problem) {
    const char *reason = clp_window_local_unsupported(problem);
    return reason ? reason : rows_unsupported(problem);
}

static const char *local_channels_unsupported(const clp_problem *problem) {
    const char *reason = clp_window_local_unsupported(problem);
    return reason ? reason : channels_unsupported(problem);
}

const clp_variant clp_gpu_rows = {"gpu_rows", CLP_FOR_GPU, rows_unsupported, NULL, plan_rows};
const clp_variant clp_gpu_channels = {"gpu_channels", CLP_FOR_GPU, channels_unsupported, NULL,
                                      plan_channels};
const clp_variant clp_gpu_local_rows = {"gpu_rows", CLP_FOR_GPU, local_rows_unsupported, NULL,
                                        plan_rows};
const clp_variant clp_gpu_local_channels = {"gpu_channels", CLP_FOR_GPU, local_channels_unsupported,
                                            NULL, plan_channels};
