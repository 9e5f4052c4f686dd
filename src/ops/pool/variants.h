/* Every pooling variant, and the lists that put them in order. */
#ifndef CLP_OPS_POOL_VARIANTS_H
#define CLP_OPS_POOL_VARIANTS_H

#include "ops/pool/plan.h"

extern const clp_variant *const clp_reduce_variants[];
extern const clp_variant *const clp_spread_variants[];
#define clp_weighted_reduce_variants (clp_reduce_variants + 4) /* all but the staging ones */
#define clp_weighted_spread_variants (clp_spread_variants + 4)
extern const clp_variant *const clp_max_backward_variants[]; /* indices stay in their windows */
extern const clp_variant *const clp_unpool_variants[];       /* they need not */
extern const clp_variant *const clp_gather_variants[];

extern const clp_variant clp_general_reduce, clp_general_spread, clp_general_scatter,
    clp_general_gather;

extern const clp_variant clp_cpu_rows, clp_cpu_channels, clp_cpu_pixels, clp_cpu_planes;
extern const clp_variant clp_cpu_boxes, clp_cpu_flat, clp_cpu_separable, clp_cpu_scatter,
    clp_cpu_gather;
extern const clp_variant clp_cpu_reduce_spans, clp_cpu_spread_spans;

extern const clp_variant clp_gpu_channels, clp_gpu_rows, clp_gpu_reduce_spans, clp_gpu_spread_spans;
extern const clp_variant clp_gpu_local_channels, clp_gpu_local_rows, clp_gpu_local_spans;
extern const clp_variant clp_gpu_separable, clp_gpu_separable_scatter;
extern const clp_variant clp_gpu_cells, clp_gpu_scatter, clp_gpu_gather;

/* Parts of variants that others share. */
const char *clp_gathering_not_preferred(const clp_problem *problem);
int64_t clp_share_channels(const clp_problem *problem, int64_t share, clp_plan *plan);

#endif
