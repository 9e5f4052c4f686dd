/* The direct GPU kernels: depthwise and dense layers, and weight gradients with their sum split. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/conv/plan.h"

enum {
    STRIP = 8,
    MAX_TAPS = 49,
    MAX_REACH = 40, /* of a strip's rows, which are unrolled */
    GROUP_SIZE = 256,
    LEAST_LOCAL_BYTES = 16 << 10,
    CHANNELS_TOGETHER = 32,
    GROUPS_PER_UNIT = 8,
    LEAST_STEPS = 8, /* of a work-group along its part of the sum */
    /* The matrix product of kernels/conv/products.h. */
    PRODUCT_GROUP = 128,
    PRODUCT_GROUPS_PER_UNIT = 3, /* its registers leave room for no more */
    PRODUCTS_PER_TERM = 16,      /* take as long as one of the general kernel's */
    LEAST_PRODUCT_GROUP = 64,
    FEW_OUTPUTS = 32,
    DEPTH_BYTES = 64
};

static clp_kernel *add_kernel(clp_plan *plan, const clpool_device *device,
                              const clp_kernel_source *source, int64_t work_items) {
    clp_kernel *kernel = clp_add_conv_kernel(plan, device, source, CLP_CONV_COMPACT, work_items);
    clp_define(plan, "CELL_TYPE", plan->problem->arguments.out.type);
    return kernel;
}

static clp_kernel *add_groups(clp_plan *plan, const clpool_device *device,
                              const clp_kernel_source *source, int64_t groups, int64_t size) {
    clp_kernel *kernel = add_kernel(plan, device, source, groups * size);
    kernel->group_size = size;
    clp_define(plan, "GROUP", size);
    return kernel;
}

static int64_t strip_height(const clp_conv_arguments *a) {
    return a->h.output == 1 ? 1 : STRIP;
}

static int64_t count_strips(const clp_conv_arguments *a) {
    return clp_conv_layers(a) * clp_ceil_div(a->h.output, strip_height(a)) * a->w.output;
}

static void define_strip(clp_plan *plan, const clp_conv_arguments *a) {
    clp_define(plan, "STRIP", strip_height(a));
    clp_define(plan, "SIZE_H", a->h.size);
    clp_define(plan, "SIZE_W", a->w.size);
    clp_define(plan, "STRIDE_H", a->h.stride);
    clp_define(plan, "STRIDE_W", a->w.stride);
    clp_define(plan, "DILATION_H", a->h.dilation);
    clp_define(plan, "DILATION_W", a->w.dilation);
    clp_define(plan, "SPACING_H", a->h.spacing);
    clp_define(plan, "SPACING_W", a->w.spacing);
}

static void plan_strips(clp_plan *plan, const clpool_device *device) {
    const clp_conv_arguments *a = &plan->problem->arguments;
    add_kernel(plan, device, &clp_kernel_conv_strips, count_strips(a) * a->groups * a->out_channels)
        ->terms = clp_conv_taps(a) * STRIP;
    define_strip(plan, a);
    clp_define(plan, "WEIGHT_TYPE", a->weights.type);
}

/* Into how many parts to split a weight gradient's sum: as many as wanted, if there is room. */
static int64_t split_sum(clp_plan *plan, int64_t parts) {
    clp_conv_arguments *a = &plan->problem->arguments;
    clp_conv_set_packing(a, 1, a->in_channels);
    return clp_max(clp_min(parts, clp_conv_room(plan) / 2 / a->packing.elements), 1);
}

static void plan_channel_sums(clp_plan *plan, const clpool_device *device) {
    const clp_conv_arguments *a = &plan->problem->arguments;
    int64_t item_bytes =
        clp_conv_layer_taps(a) * (int64_t)clpool_dtype_size(plan->problem->sum_type);
    int64_t size = GROUP_SIZE;
    while (size > device->max_work_group_size || (size + 1) * item_bytes > LEAST_LOCAL_BYTES)
        size /= 2;
    int64_t together = a->channels_inner ? clp_min(CHANNELS_TOGETHER, size) : 1;
    int64_t groups = clp_ceil_div(a->groups * a->out_channels, together) * a->d.size;
    int64_t parts = clp_min(clp_ceil_div((int64_t)device->compute_units * GROUPS_PER_UNIT, groups),
                            count_strips(a) * together / size);
    parts = split_sum(plan, parts);
    add_groups(plan, device, &clp_kernel_conv_split_channels, parts * groups, size);
    clp_define(plan, "CHANNELS", together);
    define_strip(plan, a);
    clp_add_conv_packing(plan, device, parts);
}

static const char *depthwise_unsupported(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    if (a->in_channels != 1)
        return "a group has several input channels";
    if (clp_conv_layer_taps(a) > MAX_TAPS ||
        (STRIP - 1) * a->h.stride + (a->h.size - 1) * a->h.dilation >= MAX_REACH)
        return "the window is large";
    return NULL;
}

static void plan_depthwise(const clp_problem *problem, const clpool_device *device,
                           clp_plan *plan) {
    (problem->arguments.writes_weights ? plan_channel_sums : plan_strips)(plan, device);
}

static int64_t product_group(const clpool_device *device) {
    return device->max_work_group_size >= PRODUCT_GROUP ? PRODUCT_GROUP : LEAST_PRODUCT_GROUP;
}

static int64_t product_depth(const clp_problem *problem) {
    return DEPTH_BYTES / (int64_t)clpool_dtype_size(problem->sum_type);
}

/* The side of a work-item's square of sums. A work-group takes its square of output channels. */
static int64_t product_side(const clp_conv_arguments *a) {
    return a->out_channels <= FEW_OUTPUTS ? 4 : 8;
}

static const char *split_unsupported(const clp_problem *problem) {
    const clp_conv_arguments *a = &problem->arguments;
    int64_t extent = clp_max(a->d.size * a->d.dilation,
                             clp_max(a->h.size * a->h.dilation, a->w.size * a->w.dilation));
    return extent > (clp_conv_has_depth(a) ? 1 << 10 : INT16_MAX) ? "the window is large" : NULL;
}

static void plan_split(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    const clp_conv_arguments *a = &problem->arguments;
    int64_t size = product_group(device), depth = product_depth(problem);
    int64_t side = product_side(a), narrow = side * side;
    int64_t tiles = a->groups * clp_ceil_div(a->out_channels, narrow) *
                    clp_ceil_div(a->in_channels * clp_conv_taps(a), size);
    int64_t parts = clp_min((int64_t)device->compute_units * PRODUCT_GROUPS_PER_UNIT / tiles,
                            clp_conv_pixels(a) / (depth * LEAST_STEPS));
    /* A launch is cut only between work-groups, so each is short if the workspace allows. */
    int64_t terms = clp_conv_pixels(a) * (narrow / PRODUCTS_PER_TERM);
    parts = split_sum(plan, clp_max(parts, clp_ceil_div(terms, CLP_TERMS_PER_UNIT / size)));
    add_groups(plan, device, &clp_kernel_conv_split_tiles, parts * tiles, size)->terms =
        clp_ceil_div(terms, parts);
    clp_define(plan, "DEPTH", depth);
    clp_define(plan, "EACH", side);
    clp_define(plan, "CHANNELS_INNER", a->channels_inner);
    clp_add_conv_packing(plan, device, parts);
}

static bool has_aligned_fours(const clp_problem *problem) {
    const clp_conv_view *in = &problem->arguments.in;
    int64_t bits = in->offset | in->n | in->d | in->h | in->w | problem->arguments.in_channels;
    return in->c == 1 && bits % 4 == 0 && !problem->misaligned &&
           problem->sum_type == CLPOOL_FLOAT32;
}

static void plan_products(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_conv_arguments *a = &plan->problem->arguments;
    int64_t size = product_group(device), depth = product_depth(problem), side = product_side(a);
    if (a->in_channels < depth)
        depth = a->in_channels == 3 ? 3 : 4; /* pictures would waste a quarter of each step */
    clp_conv_set_packing(a, side * side, depth);
    a->packing.interleaved = (short)side;
    clp_add_conv_packing(plan, device, 1);
    int64_t phases = 1, pixels = a->batch; /* of a phase */
    const clp_conv_axis *axes[] = {&a->d, &a->h, &a->w};
    for (size_t i = 0; i < CLP_COUNT(axes); i++) {
        phases *= clp_min(axes[i]->spacing, axes[i]->output);
        pixels *= clp_ceil_div(axes[i]->output, axes[i]->spacing);
    }
    int64_t tiles = phases * clp_ceil_div(pixels, size) * a->groups * a->packing.blocks;
    add_groups(plan, device, &clp_kernel_conv_products, tiles, size)->terms = clp_ceil_div(
        a->in_channels * clp_conv_taps(a) * a->packing.block, phases * PRODUCTS_PER_TERM);
    int64_t sharers = a->channels_inner ? clp_ceil_div(depth, 4) : 1;
    clp_define(plan, "DEPTH", depth);
    clp_define(plan, "EACH", side);
    clp_define(plan, "SHARERS", sharers);
    clp_define(plan, "VECTOR_LOADS", depth == 4 * sharers && has_aligned_fours(problem));
    clp_define(plan, "SPACED", a->d.spacing > 1 || a->h.spacing > 1 || a->w.spacing > 1);
    clp_define(plan, "CHANNELS_INNER", a->channels_inner);
}

const clp_variant clp_conv_gpu_products = {"gpu_products", CLP_FOR_GPU, NULL, NULL, plan_products};
const clp_variant clp_conv_gpu_depthwise = {"gpu_depthwise", CLP_FOR_GPU, depthwise_unsupported,
                                            NULL, plan_depthwise};
const clp_variant clp_conv_gpu_split = {"gpu_split", CLP_FOR_GPU, split_unsupported, NULL,
                                        plan_split};
