/* The order in which each kind of problem tries its variants. */
#include "ops/pool/variants.h"

/* clang-format off */
const clp_variant *const clp_reduce_variants[] = {
    &clp_gpu_separable,
    &clp_cpu_flat,
    &clp_cpu_separable,
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_boxes,
    &clp_cpu_reduce_spans,
    &clp_gpu_channels,
    &clp_gpu_rows,
    &clp_gpu_reduce_spans,
    &clp_general_reduce,
    NULL,
};

const clp_variant *const clp_spread_variants[] = {
    &clp_gpu_separable,
    &clp_cpu_flat,
    &clp_cpu_separable,
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_boxes,
    &clp_cpu_spread_spans,
    &clp_gpu_channels,
    &clp_gpu_rows,
    &clp_gpu_spread_spans,
    &clp_general_spread,
    NULL,
};

const clp_variant *const clp_max_backward_variants[] = {
    &clp_cpu_flat,
    &clp_cpu_separable,
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_boxes,
    &clp_cpu_spread_spans,
    &clp_cpu_scatter,
    &clp_gpu_separable_scatter,
    &clp_gpu_channels,
    &clp_gpu_rows,
    &clp_gpu_spread_spans,
    &clp_general_spread,
    NULL,
};

const clp_variant *const clp_unpool_variants[] = {
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_boxes,
    &clp_cpu_scatter,
    &clp_gpu_local_channels,
    &clp_gpu_local_rows,
    &clp_gpu_local_spans,
    &clp_gpu_cells,
    &clp_gpu_scatter,
    &clp_general_scatter,
    NULL,
};

const clp_variant *const clp_gather_variants[] = {
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_gather,
    &clp_gpu_local_channels,
    &clp_gpu_local_rows,
    &clp_gpu_gather,
    &clp_general_gather,
    NULL,
};
/* clang-format on */
