#include "ops/conv/plan.h"

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "runtime/hash.h"

enum {
    CPU_GROUP_SIZE = 16,
    GPU_GROUP_SIZE = 256,
    ALIGNMENT = 32 /* elements: a whole vector, and a GPU's widest access */
};

void clp_define_conv_depth(clp_plan *plan) {
    if (!clp_conv_has_depth(&plan->problem->arguments))
        clp_define(plan, "TWO_D", 1);
}

clp_kernel *clp_add_conv_kernel(clp_plan *plan, const clpool_device *device,
                                const clp_kernel_source *source, clp_conv_style style,
                                int64_t work_items) {
    const clp_problem *problem = plan->problem;
    bool on_cpu = clp_suits_cpu_kernels(device), vectors = style == CLP_CONV_VECTORS;
    clp_kernel *kernel = clp_add_kernel(plan, source);
    kernel->work_items = work_items;
    kernel->before_epilogue = source == &clp_kernel_conv_pack || source == &clp_kernel_conv_im2col;
    kernel->group_size =
        vectors ? 1 : clp_fit_group(device, on_cpu ? CPU_GROUP_SIZE : GPU_GROUP_SIZE);
    clp_define(plan, "DTYPE", vectors ? problem->arguments.out.type : problem->sum_type);
    clp_define(plan, "LANES", vectors ? 16 : 1);
    clp_define(plan, "ON_CPU", on_cpu);
    clp_define(plan, "WIDE_OFFSETS", style != CLP_CONV_COMPACT || !problem->small_offsets);
    if (style == CLP_CONV_COMPACT)
        clp_define_conv_depth(plan);
    if (problem->arguments.residual.end && !kernel->before_epilogue)
        clp_define(plan, "RESIDUAL", 1);
    return kernel;
}

static int64_t sum_bytes(const clp_plan *plan) {
    return (int64_t)clpool_dtype_size(plan->problem->sum_type);
}

int64_t clp_conv_room(const clp_plan *plan) {
    return clp_workspace_limit(plan->runtime) / sum_bytes(plan);
}

int64_t clp_conv_reserve(clp_plan *plan, int64_t elements) {
    int64_t start = plan->scratch.bytes / sum_bytes(plan);
    plan->scratch.bytes += clp_round_up(elements, ALIGNMENT) * sum_bytes(plan);
    return start;
}

void clp_conv_set_packing(clp_conv_arguments *a, int64_t block, int64_t chunk) {
    clp_conv_packing *p = &a->packing;
    *p = (clp_conv_packing){.blocks = clp_ceil_div(a->out_channels, block),
                            .chunks = clp_ceil_div(a->in_channels, chunk),
                            .chunk = chunk,
                            .block = block};
    p->elements = a->groups * p->blocks * block * p->chunks * chunk * clp_conv_taps(a);
}

void clp_add_conv_packing(clp_plan *plan, const clpool_device *device, int64_t parts) {
    clp_conv_packing *p = &plan->problem->arguments.packing;
    p->parts = (int)parts;
    p->start = clp_conv_reserve(plan, parts * p->elements);
    clp_add_conv_kernel(plan, device, &clp_kernel_conv_pack, CLP_CONV_PLAIN, p->elements / p->block)
        ->aside = "";
    if (!plan->problem->keeps_packing)
        return;
    const clp_conv_arguments *a = &plan->problem->arguments;
    const struct {
        clp_conv_view weights;
        clp_conv_packing packing;
        int64_t sizes[7];
    } order = {a->weights,
               *p,
               {a->groups, a->out_channels, a->in_channels, a->d.size, a->h.size, a->w.size,
                plan->problem->sum_type}};
    plan->packing = (clp_packing){XXH3_64bits(&order, sizeof order) | 1, CLP_CONV_W};
}
