#include "invoke_pooling.h"

#include <clpool/indices.h>
#include <clpool/pool.h>

static const clpool_tensor *view_of(const ref_call *call, ref_role role) {
    const clpool_tensor *view = &call->tensors[role].view;
    return view->rank || view->buffer ? view : NULL;
}

clpool_status invoke_pooling(clpool_runtime *runtime, const ref_call *call,
                             const clpool_launch *launch) {
    const clpool_window *window = &call->window;
    const clpool_tensor *x = view_of(call, REF_X);
    const clpool_tensor *gx = view_of(call, REF_GX);
    const clpool_tensor *ggx = view_of(call, REF_GGX);
    const clpool_tensor *y = view_of(call, REF_Y);
    const clpool_tensor *gy = view_of(call, REF_GY);
    const clpool_tensor *ggy = view_of(call, REF_GGY);
    const clpool_tensor *indices = view_of(call, REF_INDICES);
    clpool_launch fused = launch ? *launch : (clpool_launch){0};
    if (call->epilogue.activation) {
        fused.epilogue = &call->epilogue;
        launch = &fused;
    }
    switch (call->operation) {
    case REF_MAX_POOL:
        return clpool_max_pool(runtime, window, x, y, indices, launch);
    case REF_MAX_POOL_BACKWARD:
        return clpool_max_pool_backward(runtime, window, gy, indices, gx, launch);
    case REF_MAX_POOL_DOUBLE_BACKWARD:
        return clpool_max_pool_double_backward(runtime, window, ggx, indices, ggy, launch);
    case REF_MAX_POOL_BACKWARD_FROM_VALUES:
        return clpool_max_pool_backward_from_values(runtime, window, x, y, gy, gx, launch);
    case REF_MAX_POOL_DOUBLE_BACKWARD_FROM_VALUES:
        return clpool_max_pool_double_backward_from_values(runtime, window, x, y, ggx, ggy, launch);
    case REF_AVG_POOL:
        return clpool_avg_pool(runtime, window, x, y, launch);
    case REF_AVG_POOL_BACKWARD:
        return clpool_avg_pool_backward(runtime, window, gy, gx, launch);
    case REF_AVG_POOL_DOUBLE_BACKWARD:
        return clpool_avg_pool_double_backward(runtime, window, ggx, ggy, launch);
    case REF_SUM_POOL:
        return clpool_sum_pool(runtime, window, x, y, launch);
    case REF_SUM_POOL_BACKWARD:
        return clpool_sum_pool_backward(runtime, window, gy, gx, launch);
    case REF_SUM_POOL_DOUBLE_BACKWARD:
        return clpool_sum_pool_double_backward(runtime, window, ggx, ggy, launch);
    case REF_LP_POOL:
        return clpool_lp_pool(runtime, window, call->p, x, y, launch);
    case REF_LP_POOL_BACKWARD:
        return clpool_lp_pool_backward(runtime, window, call->p, x, y, gy, gx, launch);
    case REF_LP_POOL_DOUBLE_BACKWARD:
        return clpool_lp_pool_double_backward(runtime, window, call->p, x, y, gy, ggx, ggy, gx,
                                              launch);
    case REF_MAX_UNPOOL:
        return clpool_max_unpool(runtime, window, y, indices, x, launch);
    case REF_MAX_UNPOOL_BACKWARD:
        return clpool_max_unpool_backward(runtime, window, gx, indices, gy, launch);
    case REF_MAX_UNPOOL_DOUBLE_BACKWARD:
        return clpool_max_unpool_double_backward(runtime, window, ggy, indices, ggx, launch);
    case REF_FRACTIONAL_MAX_POOL:
        return clpool_fractional_max_pool(runtime, window, x, view_of(call, REF_SAMPLES), y,
                                          indices, launch);
    case REF_QUANTIZED_AVG_POOL:
        return clpool_quantized_avg_pool(runtime, window, &call->quantization, x, y, launch);
    case REF_CHECK_INDICES:
        return clpool_check_indices(runtime, window, x, indices, launch);
    default:
        return clpool_convert_indices(runtime, window, x, indices, call->converted_format,
                                      view_of(call, REF_CONVERTED), launch);
    }
}
