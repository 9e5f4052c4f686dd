/* One kernel's work in canonical form: five axes (n, c, d, h, w), whatever the rank and layout. */
#ifndef CLP_OPS_POOL_PROBLEM_H
#define CLP_OPS_POOL_PROBLEM_H

#include <clpool/window.h>

#include "engine/op.h"
#include "pool/arguments.h"

/* A checked call's geometry. */
typedef struct clp_geometry {
    const clpool_window *window;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    int64_t batch, channels;
    bool averages; /* else sums have the divisor 1 */
    bool accumulate, unpools, quantized;
    double power;
    clpool_index_format new_format; /* when converting indices */
} clp_pooling;

struct clp_problem {
    int reduction;
    clpool_dtype dtype, output_type, sample_type;
    bool quantized;
    clp_pool_arguments arguments; /* but for the members that a variant sets */
    int power_class;              /* 1, 2, or 0 for any other */
    bool small_coordinates;       /* positions and codes fit the 32-bit lanes of a vector */
    bool small_offsets;           /* and so do offsets and counts of elements */
    bool is_adaptive;             /* the window follows the input's size */
    bool unpools;                 /* an index may then name any cell of its plane */
    bool misaligned_buffer;       /* one starts off a multiple of 16 bytes */
    clp_knobs knobs;              /* set by tuning */
};

/* `tensors` has an entry per slot, NULL where there is none. */
clp_problem clp_pose_problem(const clp_pooling *pooling, int reduction,
                             const clpool_tensor *const *tensors);

/* Whether the slot's tensor has x's shape, and not y's. */
bool clp_is_full_size(int reduction, int slot);

int64_t clp_full_elements(const clp_pool_arguments *a);
int64_t clp_pooled_elements(const clp_pool_arguments *a);

/* Makes every plane a channel of one sample, if the tensors' strides and the indices allow. */
void clp_merge_samples(clp_pool_arguments *a);

/* Whether the steps take a full-size plane's cells at even distances, in row-major order. */
bool clp_plane_is_one_run(const clp_pool_arguments *a, const clp_steps *s);

static inline int64_t clp_extent(const clp_pool_axis *axis) {
    return (axis->size - 1) * axis->dilation + 1;
}

static inline bool clp_is_unit_axis(const clp_pool_axis *axis) {
    return axis->input == 1 && axis->output == 1 && axis->size == 1 && axis->pad == 0;
}

static inline bool clp_is_lp(int reduction) {
    return reduction == REDUCE_LP || reduction == REDUCE_LP_DOT || reduction == BACKWARD_LP ||
           reduction == BACKWARD_LP_CURVATURE;
}

#endif
