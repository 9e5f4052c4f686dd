/* How a variant runs a problem: its kernels, and its share of the workspace. */
#ifndef CLP_OPS_CONV_PLAN_H
#define CLP_OPS_CONV_PLAN_H

#include "ops/conv/problem.h"

extern const clp_variant clp_conv_cpu_depthwise, clp_conv_cpu_dots, clp_conv_cpu_tiles;
extern const clp_variant clp_conv_cpu_winograd;
extern const clp_variant clp_conv_gpu_depthwise, clp_conv_gpu_products, clp_conv_gpu_split;
extern const clp_variant clp_conv_clblast;

/* How a kernel is built. */
typedef enum clp_conv_style {
    CLP_CONV_PLAIN,   /* scalar, with 64-bit offsets */
    CLP_CONV_COMPACT, /* scalar, with 32-bit offsets and no depth where that will do */
    CLP_CONV_VECTORS, /* for CPUs: long runs of work in groups of one */
} clp_conv_style;

clp_kernel *clp_add_conv_kernel(clp_plan *plan, const clpool_device *device,
                                const clp_kernel_source *source, clp_conv_style style,
                                int64_t work_items);

/* Compiles the depth away, if there is none. */
void clp_define_conv_depth(clp_plan *plan);

/* How many sums the workspace can hold. */
int64_t clp_conv_room(const clp_plan *plan);

/* Takes the next elements of the workspace, and returns where they start. */
int64_t clp_conv_reserve(clp_plan *plan, int64_t elements);

/* Lays out one part of packed weights, without reserving it. */
void clp_conv_set_packing(clp_conv_arguments *a, int64_t block, int64_t chunk);

/* Reserves the packed weights' parts and adds the kernel that fills or empties them. */
void clp_add_conv_packing(clp_plan *plan, const clpool_device *device, int64_t parts);

#endif
