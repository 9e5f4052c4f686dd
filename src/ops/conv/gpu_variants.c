/* The direct GPU kernels: depthwise layers, and weight gradients with their long sum split. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/conv/variant.h"

enum {
    STRIP = 4,
    MAX_TAPS = 49,
    MAX_REACH = 32, /* of a strip's rows, which are unrolled */
    GROUP_SIZE = 256,
    LEAST_LOCAL_BYTES = 16 << 10,
    CHANNELS_TOGETHER = 32,
    GROUPS_PER_UNIT = 8,
    LEAST_STEPS = 8 /* of a work-group along its part of the sum */
};

static clp_conv_kernel *add_kernel(clp_conv_recipe *recipe, const clpool_device *device,
                                   const clp_kernel_source *source, int64_t work_items) {
    clp_conv_kernel *kernel =
        clp_add_conv_kernel(recipe, device, source, CLP_CONV_COMPACT, work_items);
    clp_conv_define(kernel, "CELL_TYPE", recipe->problem.arguments.out.type);
    return kernel;
}

static void prepare_strips(clp_conv_recipe *recipe, const clpool_device *device) {
    const clp_conv_arguments *a = &recipe->problem.arguments;
    int64_t strips = a->batch * clp_ceil_div(a->h.output, STRIP) * a->w.output;
    clp_conv_kernel *kernel =
        add_kernel(recipe, device, &clp_kernel_conv_strips, strips * a->groups * a->out_channels);
    clp_conv_define(kernel, "STRIP", STRIP);
    clp_conv_define(kernel, "SIZE_H", a->h.size);
    clp_conv_define(kernel, "SIZE_W", a->w.size);
    clp_conv_define(kernel, "STRIDE_H", a->h.stride);
    clp_conv_define(kernel, "STRIDE_W", a->w.stride);
    clp_conv_define(kernel, "DILATION_H", a->h.dilation);
    clp_conv_define(kernel, "DILATION_W", a->w.dilation);
    clp_conv_define(kernel, "SPACING_H", a->h.spacing);
    clp_conv_define(kernel, "SPACING_W", a->w.spacing);
}

/* Adds a kernel with `groups` work-groups for each part of the pixels, of which a group takes
 * `step` at a time, and the kernel that adds the parts. There are enough to fill the device. */
static clp_conv_kernel *split_sum(clp_conv_recipe *recipe, const clpool_device *device,
                                  const clp_kernel_source *source, int64_t groups,
                                  int64_t group_size, int64_t step) {
    clp_conv_arguments *a = &recipe->problem.arguments;
    clp_conv_set_packing(a, 1, a->in_channels);
    int64_t parts = clp_ceil_div((int64_t)device->compute_units * GROUPS_PER_UNIT, groups);
    parts = clp_min(parts, clp_conv_pixels(a) / (step * LEAST_STEPS));
    parts = clp_max(clp_min(parts, recipe->workspace_limit / 2 / a->packing.elements), 1);
    clp_conv_kernel *kernel = add_kernel(recipe, device, source, parts * groups * group_size);
    kernel->group_size = group_size;
    clp_add_conv_packing(recipe, device, parts);
    return kernel;
}

static void prepare_channel_sums(clp_conv_recipe *recipe, const clpool_device *device) {
    const clp_conv_arguments *a = &recipe->problem.arguments;
    int64_t item_bytes = clp_conv_taps(a) * (int64_t)clpool_dtype_size(recipe->problem.sum_type);
    int64_t size = GROUP_SIZE;
    while (size > device->max_work_group_size || (size + 1) * item_bytes > LEAST_LOCAL_BYTES)
        size /= 2;
    int64_t together = a->channels_inner ? clp_min(CHANNELS_TOGETHER, size) : 1;
    clp_conv_kernel *kernel =
        split_sum(recipe, device, &clp_kernel_conv_split_channels,
                  clp_ceil_div(a->groups * a->out_channels, together), size, size / together);
    clp_conv_define(kernel, "GROUP", size);
    clp_conv_define(kernel, "CHANNELS", together);
    clp_conv_define(kernel, "SIZE_H", a->h.size);
    clp_conv_define(kernel, "SIZE_W", a->w.size);
}

static const char *prepare_depthwise(clp_conv_recipe *recipe, const clpool_runtime *runtime) {
    const clp_conv_arguments *a = &recipe->problem.arguments;
    if (a->in_channels != 1)
        return "a group has several input channels";
    if (clp_conv_taps(a) > MAX_TAPS ||
        (!a->writes_weights &&
         (STRIP - 1) * a->h.stride + (a->h.size - 1) * a->h.dilation >= MAX_REACH))
        return "the window is large";
    (a->writes_weights ? prepare_channel_sums : prepare_strips)(recipe,
                                                                clpool_runtime_device(runtime));
    return NULL;
}

static const char *prepare_split(clp_conv_recipe *recipe, const clpool_runtime *runtime) {
    const clpool_device *device = clpool_runtime_device(runtime);
    const clp_conv_arguments *a = &recipe->problem.arguments;
    int64_t side = recipe->problem.sum_type == CLPOOL_FLOAT64 ? 8 : 16;
    while (side * side > device->max_work_group_size)
        side /= 2;
    int64_t tiles = a->groups * clp_ceil_div(a->out_channels, 4 * side) *
                    clp_ceil_div(a->in_channels * clp_conv_taps(a), 4 * side);
    clp_conv_kernel *kernel =
        split_sum(recipe, device, &clp_kernel_conv_split_tiles, tiles, side * side, side);
    clp_conv_define(kernel, "SIDE", side);
    clp_conv_define(kernel, "CHANNELS_INNER", a->channels_inner);
    return NULL;
}

const clp_conv_variant clp_conv_gpu_depthwise = {.name = "gpu_depthwise",
                                                 .directions = CLP_CONV_GATHERS | CLP_CONV_SUMS,
                                                 .for_gpus = true,
                                                 .prepare = prepare_depthwise};

const clp_conv_variant clp_conv_gpu_split = {.name = "gpu_split",
                                             .directions = 1u << CLP_CONV_WEIGHTS,
                                             .for_gpus = true,
                                             .prepare = prepare_split};
