/* The order in which each kind of problem tries its variants. */
#include "ops/pool/variants.h"

/* clang-format off */
const clp_variant *const clp_reduce_variants[] = {
    &clp_gpu_separable,
    &clp_cpu_flat,
    &clp_cpu_separable,
    &clp_cpu_axes,
    &clp_gpu_axes,
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_any_window,
    &clp_cpu_reduce_wide_window,
    &clp_gpu_channels,
    &clp_gpu_rows,
    &clp_gpu_reduce_wide_window,
    &clp_general_reduce,
    NULL,
};

const clp_variant *const clp_backward_variants[] = {
    &clp_gpu_separable,
    &clp_cpu_flat,
    &clp_cpu_separable,
    &clp_cpu_axes,
    &clp_gpu_axes,
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_any_window,
    &clp_cpu_backward_wide_window,
    &clp_gpu_channels,
    &clp_gpu_rows,
    &clp_gpu_backward_wide_window,
    &clp_general_backward,
    NULL,
};

const clp_variant *const clp_max_backward_variants[] = {
    &clp_cpu_flat,
    &clp_cpu_separable,
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_any_window,
    &clp_cpu_backward_wide_window,
    &clp_cpu_scatter,
    &clp_gpu_separable_scatter,
    &clp_gpu_channels,
    &clp_gpu_rows,
    &clp_gpu_backward_wide_window,
    &clp_general_backward,
    NULL,
};

const clp_variant *const clp_unpool_variants[] = {
    &clp_cpu_planes,
    &clp_cpu_pixels,
    &clp_cpu_channels,
    &clp_cpu_rows,
    &clp_cpu_any_window,
    &clp_cpu_scatter,
    &clp_gpu_local_channels,
    &clp_gpu_local_rows,
    &clp_gpu_local_wide_window,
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
