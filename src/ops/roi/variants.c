/* The variants of ROI pooling. Each first lays the boxes out in scratch, with roi_tables.cl. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/roi/family.h"
#include "runtime/known_drivers.h"

enum {
    CPU_LANES = 16,
    CPU_GROUP = 16,
    GPU_GROUP = 128,
    ALIGNMENT = 128,
    CPU_VECTORS = 4,         /* of channels, which share a bin's taps */
    GPU_BIN_CHANNELS = 4,    /* likewise */
    GPU_CELL_CHANNELS = 8,   /* which share the search for a cell's bins */
    LARGEST_STAGE = 1 << 22, /* in vectors, as roi_planes.cl expects */
    STAGES_BYTES = 1 << 29,  /* of all work-items together */
    /* In the time that the general kernel takes for a tap. */
    STAGED_CELL_COST = 3,
    BIN_COST = 10,
};

static int64_t value_bytes(const clp_problem *p) {
    return p->dtype == CLPOOL_FLOAT64 ? 8 : 4;
}

static int64_t count_cells(const clp_roi_arguments *a) {
    return a->h.cells * a->w.cells;
}

static int64_t count_bins(const clp_roi_arguments *a) {
    return a->h.bins * a->w.bins;
}

/* Returns where the bytes start. */
static int64_t reserve(clp_plan *plan, int64_t bytes) {
    int64_t start = plan->scratch.bytes;
    plan->scratch.bytes += clp_round_up(clp_max(bytes, 1), ALIGNMENT);
    return start;
}

static void reserve_scratch(clp_plan *plan, int64_t rest_bytes) {
    clp_roi_arguments *a = &plan->problem->arguments;
    reserve(plan, a->box_count * (HEAD_BINS + 2 * (a->h.bins + a->w.bins)) * 4);
    a->taps_start =
        reserve(plan, a->box_count * (a->h.taps + a->w.taps) * 2 * value_bytes(plan->problem));
    a->rest_start = reserve(plan, rest_bytes);
}

static clp_kernel *add_kernel(clp_plan *plan, const clpool_device *device,
                              const clp_kernel_source *source, int mode, int64_t lanes,
                              int64_t work_items) {
    const clp_problem *p = plan->problem;
    bool on_cpu = clp_suits_cpu_kernels(device);
    clp_kernel *kernel = clp_add_kernel(plan, source);
    kernel->work_items = clp_max(work_items, 1);
    kernel->group_size = lanes > 1 ? 1 : clp_fit_group(device, on_cpu ? CPU_GROUP : GPU_GROUP);
    clp_define(plan, "DTYPE", p->dtype);
    clp_define(plan, "MODE", mode);
    clp_define(plan, "LANES", lanes);
    clp_define(plan, "ON_CPU", on_cpu);
    clp_define(plan, "WIDE_VALUES", 0);
    clp_define(plan, "WIDE_OFFSETS",
               on_cpu || lanes > 1 || !p->small_offsets || plan->scratch.bytes >= 1 << 30);
    return kernel;
}

static void add_tables(clp_plan *plan, const clpool_device *device, int64_t rest_bytes) {
    const clp_problem *p = plan->problem;
    reserve_scratch(plan, rest_bytes);
    add_kernel(plan, device, &clp_kernel_roi_tables,
               p->kind.mode == ROI_ALIGN ? ROI_ALIGN : ROI_MAX, 1, p->arguments.box_count)
        ->aside = "boxes";
}

/* For a box as large as the plane, since only the device knows the boxes. */
static int64_t most_taps(const clp_problem *p, const clp_roi_axis *axis) {
    int64_t ratio = p->arguments.sampling_ratio, cells = axis->cells / axis->bins + 2;
    if (p->kind.mode == ROI_ALIGN_MAX)
        return 2 * (ratio ? ratio : cells);
    return p->kind.mode == ROI_PICK ? 1 : ratio ? clp_min(2 * ratio, cells) : cells;
}

static void plan_bins(const clp_problem *p, const clpool_device *device, clp_plan *plan,
                      int64_t count) {
    const clp_roi_arguments *a = &p->arguments;
    bool samples = p->kind.mode == ROI_ALIGN_MAX;
    if (!samples)
        add_tables(plan, device, 0);
    add_kernel(plan, device, samples ? &clp_kernel_roi_samples : &clp_kernel_roi_bins, p->kind.mode,
               1, a->box_count * clp_ceil_div(a->channels, count) * count_bins(a))
        ->terms = most_taps(p, &a->h) * most_taps(p, &a->w) * count;
    clp_define(plan, "COUNT", count);
}

static void plan_cells(const clp_problem *p, const clpool_device *device, clp_plan *plan,
                       int64_t count) {
    const clp_roi_arguments *a = &p->arguments;
    int64_t words = clp_ceil_div(a->box_count, ROI_MASK_BITS);
    int64_t lines = a->batch * a->h.cells + a->w.cells;
    if ((double)words * (double)lines > 0x1p50) {
        plan->unsupported = "there are too many boxes and rows";
        return;
    }
    add_tables(plan, device, 4 * words * lines);
    add_kernel(plan, device, &clp_kernel_roi_masks, ROI_MAX, 1, words * lines)->aside = "masks";
    add_kernel(plan, device, &clp_kernel_roi_cells, p->kind.mode, 1,
               a->batch * clp_ceil_div(a->channels, count) * count_cells(a))
        ->terms = 1 + words + a->box_count / a->batch * count;
    clp_define(plan, "COUNT", count);
}

static void plan_general(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    (p->kind.is_backward ? plan_cells : plan_bins)(p, device, plan, 1);
}

static const char *gpu_not_preferred(const clp_problem *p) {
    return p->arguments.channels < GPU_BIN_CHANNELS ? "there are few channels" : NULL;
}

static void plan_gpu_channels(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    if (p->kind.is_backward)
        plan_cells(p, device, plan, GPU_CELL_CHANNELS);
    else
        plan_bins(p, device, plan, GPU_BIN_CHANNELS);
}

static const char *channels_unsupported(const clp_problem *p) {
    const clp_roi_arguments *a = &p->arguments;
    if (a->full.c != 1 || a->pooled.c != 1 || (a->indices.type != TYPE_NONE && a->indices.c != 1))
        return "channels are not adjacent";
    if (a->channels < CPU_LANES || (a->accumulate && a->channels % CPU_LANES))
        return "channels do not fill vectors";
    return count_cells(a) > INT32_MAX ? "planes are huge" : NULL;
}

static void plan_cpu_channels(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    add_tables(plan, device, 0);
    add_kernel(plan, device, &clp_kernel_roi_channels, p->kind.mode, CPU_LANES,
               p->arguments.box_count);
    clp_define(plan, "COUNT", CPU_VECTORS);
}

static int64_t stage_vectors(const clp_roi_arguments *a) {
    return count_cells(a) + 2 * count_bins(a);
}

static const char *planes_unsupported(const clp_problem *p) {
    return stage_vectors(&p->arguments) > LARGEST_STAGE ? "planes are huge" : NULL;
}

/* Only the device knows the boxes, so a box's area is a guess, unless its samples are fixed. */
static const char *planes_not_preferred(const clp_problem *p) {
    const clp_roi_arguments *a = &p->arguments;
    double bins = (double)count_bins(a), ratio = a->sampling_ratio;
    double taps = ratio > 0 ? 4 * ratio * ratio * bins
                            : (double)clp_min(count_cells(a) / 16, 64 * count_bins(a));
    double direct = (double)a->channels * (double)a->box_count * (taps + BIN_COST * bins);
    double staged =
        (double)clp_ceil_div(a->channels, CPU_LANES) * (double)a->batch * (double)count_cells(a);
    return !p->kind.is_backward && direct < STAGED_CELL_COST * staged
               ? "the boxes read little of the planes"
               : NULL;
}

/* How stage.h moves a tensor. */
static int64_t way_of(const clp_roi_view *view) {
    return view->type == TYPE_NONE ? 0 : view->w == 1 ? 1 : view->c == 1 ? 2 : 3;
}

static void plan_cpu_planes(const clp_problem *p, const clpool_device *device, clp_plan *plan) {
    const clp_roi_arguments *a = &p->arguments;
    int64_t bytes = plan->problem->arguments.stage_bytes = clp_round_up(
        stage_vectors(a) * CPU_LANES * value_bytes(p) + 4 * (a->batch + a->box_count), ALIGNMENT);
    int64_t tasks = a->batch * clp_ceil_div(a->channels, CPU_LANES);
    int64_t items =
        clp_min(clp_min(tasks, device->compute_units), clp_max(STAGES_BYTES / bytes, 1));
    add_tables(plan, device, items * bytes);
    add_kernel(plan, device, &clp_kernel_roi_planes, p->kind.mode, CPU_LANES, items);
    clp_define(plan, "IS_BACKWARD", p->kind.is_backward);
    plan->path = way_of(&a->full) << 4 | way_of(&a->pooled) << 2 | way_of(&a->indices);
}

static const clp_variant cpu_channels = {"cpu_channels", CLP_FOR_CPU, channels_unsupported, NULL,
                                         plan_cpu_channels};
static const clp_variant cpu_planes = {"cpu_planes", CLP_FOR_CPU, planes_unsupported,
                                       planes_not_preferred, plan_cpu_planes};
static const clp_variant gpu_channels = {"gpu_channels", CLP_FOR_GPU, NULL, gpu_not_preferred,
                                         plan_gpu_channels};
static const clp_variant general = {"general", CLP_FOR_ANY, NULL, NULL, plan_general};

const clp_variant *const *clp_roi_variants_of(const clp_op *op) {
    static const clp_variant *const forward[] = {&cpu_channels, &cpu_planes, &gpu_channels,
                                                 &general, NULL};
    static const clp_variant *const backward[] = {&cpu_planes, &gpu_channels, &general, NULL};
    static const clp_variant *const picks[] = {&gpu_channels, &general, NULL};
    if (((const clp_roi_op *)op)->mode == ROI_PICK)
        return picks;
    return clp_is_roi_backward(op) ? backward : forward;
}
