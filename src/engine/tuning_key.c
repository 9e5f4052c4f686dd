#include "engine/tuning_key.h"

#include "core/tensor.h"

void clp_write_tensor_key(clp_string_builder *key, const char *name, const clpool_tensor *tensor,
                          bool batched) {
    int order[CLPOOL_MAX_RANK] = {0};
    clp_axes_by_stride(tensor, order);
    clp_append(key, " %s=%s:%s%s:", name, clpool_dtype_name(tensor->dtype), batched ? "Nx" : "",
               clp_shape_text(tensor->rank - batched, tensor->shape + batched).text);
    /* An axis that has one cell, as the batch may, has no place in memory. */
    for (int i = 0; i < tensor->rank; i++)
        if (order[i] >= batched && tensor->shape[order[i]] > 1)
            clp_append(key, "%d", order[i]);
    if (!clp_is_dense(tensor))
        clp_append(key, ":strided");
}

void clp_write_window_key(clp_string_builder *key, int rank, const clpool_axis *axes) {
    int64_t size[CLPOOL_MAX_WINDOW_RANK] = {0}, stride[CLPOOL_MAX_WINDOW_RANK] = {0};
    int64_t pad[CLPOOL_MAX_WINDOW_RANK] = {0}, dilation[CLPOOL_MAX_WINDOW_RANK] = {0};
    bool dilated = false;
    for (int i = 0; i < rank; i++) {
        size[i] = axes[i].size;
        stride[i] = axes[i].stride;
        pad[i] = axes[i].pad_low;
        dilation[i] = axes[i].dilation;
        dilated |= dilation[i] > 1;
    }
    clp_append(key, " window=%s stride=%s pad=%s", clp_shape_text(rank, size).text,
               clp_shape_text(rank, stride).text, clp_shape_text(rank, pad).text);
    if (dilated)
        clp_append(key, " dilation=%s", clp_shape_text(rank, dilation).text);
}
