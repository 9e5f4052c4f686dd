#include "ops/conv/plan.h"

#include <string.h>

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/defines.h"

enum {
    CPU_GROUP_SIZE = 16,
    GPU_GROUP_SIZE = 256,
    ALIGNMENT = 32 /* elements: a whole vector, and a GPU's widest access */
};

void clp_conv_define(clp_conv_kernel *kernel, const char *name, int64_t value) {
    clp_append_define(kernel->defines, sizeof kernel->defines, name, value);
}

clp_conv_kernel *clp_add_conv_kernel(clp_conv_plan *plan, const clpool_device *device,
                                     const clp_kernel_source *source, clp_conv_style style,
                                     int64_t work_items) {
    const clp_conv_problem *problem = &plan->problem;
    bool on_cpu = clp_suits_cpu_kernels(device), vectors = style == CLP_CONV_VECTORS;
    clp_conv_kernel *kernel = &plan->kernels[plan->kernel_count++];
    *kernel = (clp_conv_kernel){.source = source,
                                .work_items = work_items,
                                .group_size = on_cpu ? CPU_GROUP_SIZE : GPU_GROUP_SIZE};
    while (kernel->group_size > (vectors ? 1 : device->max_work_group_size))
        kernel->group_size /= 2;
    clp_conv_define(kernel, "DTYPE", vectors ? problem->arguments.out.type : problem->sum_type);
    clp_conv_define(kernel, "LANES", vectors ? 16 : 1);
    clp_conv_define(kernel, "ON_CPU", on_cpu);
    clp_conv_define(kernel, "WIDE_OFFSETS",
                    style != CLP_CONV_COMPACT || !problem->small_offsets ||
                        clp_wide_offsets_are_forced());
    return kernel;
}

int64_t clp_conv_reserve(clp_conv_plan *plan, int64_t elements) {
    int64_t start = plan->workspace_elements;
    plan->workspace_elements += clp_round_up(elements, ALIGNMENT);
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

void clp_add_conv_packing(clp_conv_plan *plan, const clpool_device *device, int64_t parts) {
    clp_conv_packing *p = &plan->problem.arguments.packing;
    p->parts = parts;
    p->start = clp_conv_reserve(plan, parts * p->elements);
    clp_add_conv_kernel(plan, device, &clp_kernel_conv_pack, CLP_CONV_PLAIN,
                        p->elements / p->block);
}

clpool_status clp_launch_conv_kernel(clp_conv_run *run, size_t kernel, const clp_conv_arguments *a,
                                     int64_t work_items, int in) {
    const clp_conv_kernel *chosen = &run->plan->kernels[kernel];
    cl_mem buffers[CLP_CONV_BUFFERS];
    memcpy(buffers, run->buffers, sizeof buffers);
    buffers[CLP_CONV_IN] = run->buffers[in];
    clp_dispatch dispatch = run->record;
    dispatch.program = chosen->program;
    dispatch.global[0] = (size_t)clp_round_up(work_items, chosen->group_size);
    dispatch.local[0] = (size_t)chosen->group_size;
    dispatch.buffers = buffers;
    dispatch.arguments = a;
    if (chosen->source != &clp_kernel_conv_pack && !run->plan->enqueue)
        dispatch.bytes = run->plan->bytes;
    dispatch.build_cost = run->costs[kernel];
    run->costs[kernel] = (clp_build_cost){0};
    return clp_run_step(run->sequence, &dispatch);
}
