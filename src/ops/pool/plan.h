/* The parts that variants make their tests and plans from. */
#ifndef CLP_OPS_POOL_PLAN_H
#define CLP_OPS_POOL_PLAN_H

#include "ops/pool/problem.h"

enum {
    CLP_CPU_LANES = 16,
    CLP_LINE_BYTES = 64
};

typedef enum clp_lane_axis {
    CLP_NO_LANES,
    CLP_ALONG_W,
    CLP_ALONG_C
} clp_lane_axis;

/* Blocks of work along each axis. */
typedef struct clp_grid {
    int64_t c, d, h, w;
} clp_grid;

/* The most that a kernel's values take. */
int64_t clp_value_bytes(const clp_problem *problem);

/* Why lanes cannot run along an axis. */
const char *clp_rows_unsupported(const clp_problem *problem);
const char *clp_channels_unsupported(const clp_problem *problem);

/* The channels if they are adjacent, and else rows; and why neither will do. */
clp_lane_axis clp_lane_axis_of(const clp_problem *problem);
const char *clp_axis_unsupported(const clp_problem *problem);

/* Why not to look for an index's cell only in its own window. */
const char *clp_window_local_unsupported(const clp_problem *problem);

/* Likewise, for the reductions whose indices are a caller's and may name any cell of the plane. */
const char *clp_stray_index_unsupported(const clp_problem *problem);

/* Why not to compile the window in and unroll it. */
const char *clp_unrolling_unsupported(const clp_problem *problem);

/* Why not, though it could be: pictures of each new size would compile another program. */
const char *clp_unrolling_not_preferred(const clp_problem *problem);

/* Whether rows, or runs of channels, start and end on multiples of these numbers of elements. */
bool clp_is_aligned(const clp_problem *problem, clp_lane_axis along, int64_t full_size,
                    int64_t pooled);

/* Whether the output has its channels inside its rows. */
bool clp_has_channels_inner(const clp_problem *problem, int slot);

/* Whether channels that do not fill their vectors can take whole ones that overlap: see backed_up()
 * in kernels/pool/call.h. */
bool clp_vectors_overlap(const clp_problem *problem);

/* `serial` work-items take long runs of work, in groups of one, as CPUs like. */
void clp_start_plan(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                    const clp_kernel_source *source, clp_lane_axis along, int lanes, bool serial);

/* Gives the kernels scratch memory in the ggx slot. */
void clp_use_scratch(clp_plan *plan, int64_t floats);

/* Launches the finished kernel again, to join its partial results; for one-step operations. */
void clp_add_second_level(clp_plan *plan, int64_t work_items);

/* The most that lie over one cell. */
int64_t clp_covering_windows(const clp_problem *problem);

/* Whether the windows cover the input exactly once, as global ones do. */
bool clp_windows_tile(const clp_problem *problem);

/* Whether windows along rows are adaptive, uneven, and narrow enough to be better a lane each. */
bool clp_windows_are_narrow_and_uneven(const clp_problem *problem);

/* Each compiles something in: the index type and that there is no depth; the NaN rule; tiling. */
void clp_define_conventions(clp_plan *plan, const clp_problem *problem);
void clp_define_nan_rule(clp_plan *plan, const clp_problem *problem);
void clp_define_tiling(clp_plan *plan, const clp_problem *problem);

/* Whether the output would not stay in a CPU's cache, and so is better stored past it. */
bool clp_should_stream(const clp_problem *problem, const clpool_device *device);

/* Does so if the output is aligned for it.
 * A block stores to this many separate `places`. */
void clp_allow_streaming(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                         clp_lane_axis along, int64_t places);

/* Compiles in the window, and how many windows' rows a block has. */
void clp_define_window(clp_plan *plan, clp_lane_axis along, int64_t strip);

/* The grid with a block per cell of x, or of y, in `lanes` columns or channels. */
clp_grid clp_cell_grid(const clp_problem *problem, bool full_size, clp_lane_axis along, int lanes);

/* Sizes the launch so that kernels/pool/walk.h covers the grid. */
void clp_walk_grid(clp_plan *plan, const clpool_device *device, clp_grid grid, bool channels_inner);

/* Finishes the plan of a kernel whose block is one window, or this many global ones. */
void clp_walk_windows(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                      int64_t global_planes);

/* The whole plan of a kernel that takes its window at run time and has a block per output. */
void clp_plan_cells(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                    const clp_kernel_source *source, clp_lane_axis along, int lanes, bool serial);

#endif
