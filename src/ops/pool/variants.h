/* Every pooling variant, and the lists that put them in order. */
#ifndef CLP_OPS_POOL_VARIANTS_H
#define CLP_OPS_POOL_VARIANTS_H

#include "ops/pool/plan.h"

extern const clp_variant *const clp_reduce_variants[];
extern const clp_variant *const clp_backward_variants[];
#define clp_weighted_reduce_variants (clp_reduce_variants + 6) /* all but the staging ones */
#define clp_weighted_backward_variants (clp_backward_variants + 6)
extern const clp_variant *const clp_max_backward_variants[]; /* indices stay in their windows */
extern const clp_variant *const clp_unpool_variants[];       /* they need not */
extern const clp_variant *const clp_gather_variants[];
extern const clp_variant *const clp_fractional_variants[];

extern const clp_variant clp_general_reduce, clp_general_backward, clp_general_scatter,
    clp_general_gather;
extern const clp_variant clp_cpu_axes, clp_gpu_axes;

extern const clp_variant clp_cpu_rows, clp_cpu_channels, clp_cpu_pixels, clp_cpu_planes;
extern const clp_variant clp_cpu_any_window, clp_cpu_flat, clp_cpu_separable, clp_cpu_scatter,
    clp_cpu_gather;
extern const clp_variant clp_cpu_reduce_wide_window, clp_cpu_backward_wide_window;

extern const clp_variant clp_gpu_channels, clp_gpu_rows, clp_gpu_reduce_wide_window,
    clp_gpu_backward_wide_window;
extern const clp_variant clp_gpu_local_channels, clp_gpu_local_rows, clp_gpu_local_wide_window;
extern const clp_variant clp_gpu_separable, clp_gpu_separable_scatter;
extern const clp_variant clp_gpu_cells, clp_gpu_scatter, clp_gpu_gather;

/* Parts of variants that others share. */
const char *clp_gathering_not_preferred(const clp_problem *problem);
int64_t clp_share_channels(const clp_problem *problem, int64_t share, clp_plan *plan);

#endif
