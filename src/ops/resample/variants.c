/* How the resampling kernels share out their work. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/resample/family.h"

enum {
    LANES = 16,
    WORKERS_PER_CORE = 4,
    LEAST_SHARE = 1 << 15, /* bytes */
    CPU_GROUP = 16,
    GPU_GROUP = 256,
    GPU_EACH = 4,
    TAP_BYTES = 3 * LANES * 8
};

static int64_t out_length(const clp_resample_arguments *a, const clp_resample_axis *axis) {
    return a->backward ? axis->x : axis->y;
}

static clp_kernel *add_kernel(clp_plan *plan, const clpool_device *device,
                              const clp_kernel_source *source, int lanes, bool wide) {
    clp_kernel *kernel = clp_add_kernel(plan, source);
    clp_define(plan, "DTYPE", plan->problem->dtype);
    clp_define(plan, "LANES", lanes);
    clp_define(plan, "RAGGED", lanes > 1);
    clp_define(plan, "ON_CPU", clp_suits_cpu_kernels(device));
    clp_define(plan, "WIDE_VALUES", 0);
    clp_define(plan, "WIDE_OFFSETS", wide || !plan->problem->small_offsets);
    return kernel;
}

static void define_rules(clp_plan *plan) {
    const clp_resample_arguments *a = &plan->problem->arguments;
    clp_define(plan, "BACKWARD", a->backward);
    clp_define(plan, "RULE_D", a->d.rule);
    clp_define(plan, "RULE_H", a->h.rule);
    clp_define(plan, "RULE_W", a->w.rule);
}

static void add_cells(clp_plan *plan, const clpool_device *device, int each, bool wide) {
    const clp_resample_arguments *a = &plan->problem->arguments;
    clp_kernel *kernel = add_kernel(plan, device, &clp_kernel_resample_cells, 1, wide);
    kernel->work_items = a->batch * clp_ceil_div(a->channels, each) * out_length(a, &a->d) *
                         out_length(a, &a->h) * out_length(a, &a->w);
    kernel->group_size =
        clp_fit_group(device, clp_suits_cpu_kernels(device) ? CPU_GROUP : GPU_GROUP);
    kernel->terms =
        a->backward ? (int64_t)each * a->d.most_taps * a->h.most_taps * a->w.most_taps : 0;
    clp_define(plan, "EACH", each);
}

static void plan_general(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    (void)problem;
    add_cells(plan, device, 1, true);
}

static void plan_cells(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    add_cells(plan, device, (int)clp_min(problem->arguments.channels, GPU_EACH), false);
    define_rules(plan);
}

static const char *vectors_unsupported(const clp_problem *problem) {
    const clp_resample_arguments *a = &problem->arguments;
    if (a->channels_inner ? a->in.c != 1 || a->out.c != 1
                          : (a->in.w != 1 && (a->backward ? a->w.y : a->w.x) > 1) ||
                                (a->out.w != 1 && a->out.w != 0))
        return "neither rows nor channels are contiguous in both tensors";
    if (a->w.most_taps > TABLE_TAPS || (int64_t)a->d.most_taps * a->h.most_taps > ROW_TAPS)
        return "a cell has many taps";
    return NULL;
}

static const char *vectors_not_preferred(const clp_problem *problem) {
    const clp_resample_arguments *a = &problem->arguments;
    return !a->channels_inner && a->backward && a->w.x < LANES / 4 ? "rows are short" : NULL;
}

static void plan_vectors(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_resample_arguments *a = &plan->problem->arguments;
    /* A line that is streamed in part is several times slower than one that is stored. */
    bool whole_lines = (a->channels_inner ? a->channels : out_length(a, &a->w)) % LANES == 0;
    a->streams =
        whole_lines && clp_knob_or(&problem->knobs, CLP_KNOB_STREAMING,
                                   device->cache_bytes && plan->bytes > device->cache_bytes / 2);
    clp_kernel *kernel = add_kernel(plan, device, &clp_kernel_resample_vectors, LANES, true);
    kernel->work_items = clp_min((int64_t)device->compute_units * WORKERS_PER_CORE,
                                 clp_ceil_div(plan->bytes, LEAST_SHARE));
    kernel->group_size = 1;
    plan->private_bytes = (int64_t)TABLE_TAPS * TAP_BYTES + (int64_t)ROW_TAPS * 16;
    clp_define(plan, "ALONG_CHANNELS", a->channels_inner);
    define_rules(plan);
}

const clp_variant *const clp_resample_variants[] = {
    &(const clp_variant){"cpu_vectors", CLP_FOR_CPU, vectors_unsupported, vectors_not_preferred,
                         plan_vectors},
    &(const clp_variant){"gpu_cells", CLP_FOR_GPU, NULL, NULL, plan_cells},
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_general},
    NULL,
};
