/* The direct GPU kernels: depthwise and dense layers, and weight gradients with their sum split. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/conv/variant.h"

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
    NARROW = 64,
    DEPTH_BYTES = 64
};

static clp_conv_kernel *add_kernel(clp_conv_plan *plan, const clpool_device *device,
                                   const clp_kernel_source *source, int64_t work_items) {
    clp_conv_kernel *kernel =
        clp_add_conv_kernel(plan, device, source, CLP_CONV_COMPACT, work_items);
    clp_conv_define(kernel, "CELL_TYPE", plan->problem.arguments.out.type);
    return kernel;
}

static int64_t strip_height(const clp_conv_arguments *a) {
    return a->h.output == 1 ? 1 : STRIP;
}

static int64_t count_strips(const clp_conv_arguments *a) {
    return a->batch * clp_ceil_div(a->h.output, strip_height(a)) * a->w.output;
}

static void define_strip(clp_conv_kernel *kernel, const clp_conv_arguments *a) {
    clp_conv_define(kernel, "STRIP", strip_height(a));
    clp_conv_define(kernel, "SIZE_H", a->h.size);
    clp_conv_define(kernel, "SIZE_W", a->w.size);
    clp_conv_define(kernel, "STRIDE_H", a->h.stride);
    clp_conv_define(kernel, "STRIDE_W", a->w.stride);
    clp_conv_define(kernel, "DILATION_H", a->h.dilation);
    clp_conv_define(kernel, "DILATION_W", a->w.dilation);
    clp_conv_define(kernel, "SPACING_H", a->h.spacing);
    clp_conv_define(kernel, "SPACING_W", a->w.spacing);
}

static void plan_strips(clp_conv_plan *plan, const clpool_device *device) {
    const clp_conv_arguments *a = &plan->problem.arguments;
    clp_conv_kernel *kernel = add_kernel(plan, device, &clp_kernel_conv_strips,
                                         count_strips(a) * a->groups * a->out_channels);
    define_strip(kernel, a);
    clp_conv_define(kernel, "WEIGHT_TYPE", a->weights.type);
}

/* Adds a kernel with `groups` work-groups for each of `parts` parts of the sum, or as many as there
 * is room for, and the kernel that adds the parts. */
static clp_conv_kernel *split_sum(clp_conv_plan *plan, const clpool_device *device,
                                  const clp_kernel_source *source, int64_t groups,
                                  int64_t group_size, int64_t parts) {
    clp_conv_arguments *a = &plan->problem.arguments;
    clp_conv_set_packing(a, 1, a->in_channels);
    parts = clp_max(clp_min(parts, plan->workspace_limit / 2 / a->packing.elements), 1);
    clp_conv_kernel *kernel = add_kernel(plan, device, source, parts * groups * group_size);
    kernel->group_size = group_size;
    clp_conv_define(kernel, "GROUP", group_size);
    clp_add_conv_packing(plan, device, parts);
    return kernel;
}

static void plan_channel_sums(clp_conv_plan *plan, const clpool_device *device) {
    const clp_conv_arguments *a = &plan->problem.arguments;
    int64_t item_bytes = clp_conv_taps(a) * (int64_t)clpool_dtype_size(plan->problem.sum_type);
    int64_t size = GROUP_SIZE;
    while (size > device->max_work_group_size || (size + 1) * item_bytes > LEAST_LOCAL_BYTES)
        size /= 2;
    int64_t together = a->channels_inner ? clp_min(CHANNELS_TOGETHER, size) : 1;
    int64_t groups = clp_ceil_div(a->groups * a->out_channels, together);
    int64_t parts = clp_min(clp_ceil_div((int64_t)device->compute_units * GROUPS_PER_UNIT, groups),
                            count_strips(a) * together / size);
    clp_conv_kernel *kernel =
        split_sum(plan, device, &clp_kernel_conv_split_channels, groups, size, parts);
    clp_conv_define(kernel, "CHANNELS", together);
    define_strip(kernel, a);
}

static const char *plan_depthwise(clp_conv_plan *plan, const clpool_runtime *runtime) {
    const clp_conv_arguments *a = &plan->problem.arguments;
    if (a->in_channels != 1)
        return "a group has several input channels";
    if (clp_conv_taps(a) > MAX_TAPS ||
        (STRIP - 1) * a->h.stride + (a->h.size - 1) * a->h.dilation >= MAX_REACH)
        return "the window is large";
    (a->writes_weights ? plan_channel_sums : plan_strips)(plan, clpool_runtime_device(runtime));
    return NULL;
}

static int64_t product_group(const clpool_device *device) {
    return device->max_work_group_size >= PRODUCT_GROUP ? PRODUCT_GROUP : NARROW;
}

static int64_t product_depth(const clp_conv_problem *problem) {
    return DEPTH_BYTES / (int64_t)clpool_dtype_size(problem->sum_type);
}

static const char *plan_split(clp_conv_plan *plan, const clpool_runtime *runtime) {
    const clpool_device *device = clpool_runtime_device(runtime);
    const clp_conv_arguments *a = &plan->problem.arguments;
    if (device->max_work_group_size < NARROW)
        return "work-groups are small";
    if (clp_max(a->h.size * a->h.dilation, a->w.size * a->w.dilation) > INT16_MAX)
        return "the window is large";
    int64_t size = product_group(device), depth = product_depth(&plan->problem);
    int64_t tiles = a->groups * clp_ceil_div(a->out_channels, NARROW) *
                    clp_ceil_div(a->in_channels * clp_conv_taps(a), size);
    int64_t parts = clp_min((int64_t)device->compute_units * PRODUCT_GROUPS_PER_UNIT / tiles,
                            clp_conv_pixels(a) / (depth * LEAST_STEPS));
    clp_conv_kernel *kernel =
        split_sum(plan, device, &clp_kernel_conv_split_tiles, tiles, size, parts);
    clp_conv_define(kernel, "DEPTH", depth);
    clp_conv_define(kernel, "CHANNELS_INNER", a->channels_inner);
    return NULL;
}

static const char *products_not_preferred(const clp_conv_problem *problem) {
    return problem->arguments.out_channels <= NARROW / 4 ? "there are few output channels" : NULL;
}

static const char *plan_products(clp_conv_plan *plan, const clpool_runtime *runtime) {
    const clpool_device *device = clpool_runtime_device(runtime);
    clp_conv_arguments *a = &plan->problem.arguments;
    if (device->max_work_group_size < NARROW)
        return "work-groups are small";
    if (a->h.spacing > 1 || a->w.spacing > 1)
        return "it is the input gradient of a strided layer";
    int64_t size = product_group(device), depth = product_depth(&plan->problem);
    if (a->in_channels < depth)
        depth = a->in_channels == 3 ? 3 : 4; /* pictures would waste a quarter of each step */
    clp_conv_set_packing(a, NARROW, depth);
    clp_add_conv_packing(plan, device, 1);
    int64_t tiles = clp_ceil_div(clp_conv_pixels(a), size) * a->groups * a->packing.blocks;
    clp_conv_kernel *kernel = add_kernel(plan, device, &clp_kernel_conv_products, tiles * size);
    kernel->group_size = size;
    clp_conv_define(kernel, "GROUP", size);
    clp_conv_define(kernel, "DEPTH", depth);
    clp_conv_define(kernel, "SHARERS", a->channels_inner && depth > 4 ? 4 : 1);
    clp_conv_define(kernel, "CHANNELS_INNER", a->channels_inner);
    return NULL;
}

const clp_conv_variant clp_conv_gpu_products = {.name = "gpu_products",
                                                .directions = CLP_CONV_GATHERS,
                                                .for_gpus = true,
                                                .not_preferred = products_not_preferred,
                                                .prepare = plan_products};

const clp_conv_variant clp_conv_gpu_depthwise = {.name = "gpu_depthwise",
                                                 .directions = CLP_CONV_GATHERS | CLP_CONV_SUMS,
                                                 .for_gpus = true,
                                                 .prepare = plan_depthwise};

const clp_conv_variant clp_conv_gpu_split = {.name = "gpu_split",
                                             .directions = 1u << CLP_CONV_WEIGHTS,
                                             .for_gpus = true,
                                             .prepare = plan_split};
