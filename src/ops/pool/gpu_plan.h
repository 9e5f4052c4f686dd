/* The parts that GPU variants make their tests and plans from. */
#ifndef CLP_OPS_POOL_GPU_PLAN_H
#define CLP_OPS_POOL_GPU_PLAN_H

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/plan.h"

enum {
    CLP_GPU_GROUP = 256,
    CLP_GPU_SECTOR_BYTES = 32 /* the least that a GPU's caches move */
};

static inline bool clp_is_backward(const clp_problem *problem) {
    return problem->reduction >= BACKWARD_SUM;
}

static inline int64_t clp_power_of_two_from(int64_t least) {
    int64_t power = 1;
    while (power < least)
        power *= 2;
    return power;
}

/* Why two cells' codes may not tell which comes first. */
const char *clp_gpu_order_unsupported(const clp_problem *problem);

/* Why not to hold a window, or all that meet a cell, in registers. */
const char *clp_gpu_block_unsupported(const clp_problem *problem);

/* The most elements that one access can move. */
int64_t clp_gpu_widest_vector(const clp_problem *problem);

/* The widest vector, up to `most`, for which every tensor of one side is aligned. */
int64_t clp_gpu_vector(const clp_problem *problem, clp_lane_axis along, bool full_size,
                       int64_t most);

/* The same work, with the channels of a 1-D problem as its rows, so that blocks can be tall. */
clp_problem clp_gpu_stack_rows(const clp_problem *problem, clp_lane_axis along);

/* Work-items enough to keep the device's memory busy. */
int64_t clp_gpu_fill(const clpool_device *device);

/* A power of two that the device allows: `usual`, unless tuning says otherwise. */
int64_t clp_gpu_group(const clp_problem *problem, const clpool_device *device, int64_t usual);

/* The local memory that a group may take, while leaving room for others. */
int64_t clp_gpu_local_bytes(const clpool_device *device);

typedef struct clp_gpu_shape {
    const clp_kernel_source *source;
    clp_lane_axis along;
    int64_t group, in_vector, out_vector;
} clp_gpu_shape;

void clp_start_gpu_plan(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                        clp_gpu_shape shape);

/* Compiles in the window and its left padding. */
void clp_define_gpu_window(clp_plan *plan);

/* A number as take_digit() divides by it: with 32-bit offsets, its reciprocal is in the high half.
 */
clp_word clp_gpu_divisor(const clp_problem *problem, int64_t number);

/* Sets the grid of kernels/pool/gpu/blocks.h, with `inner` of its channels innermost, and launches
 * a group for every `per_group` blocks. Returns the number of groups. */
int64_t clp_set_gpu_grid(clp_plan *plan, const clp_problem *problem, clp_grid grid, int64_t inner,
                         int64_t per_group);

#endif
