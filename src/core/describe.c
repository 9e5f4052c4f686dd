/* The tensors that pooling and unpooling give. */
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/tensor.h"
#include "core/window.h"

clpool_status clp_plane_size(const clpool_window *window, const char *name,
                             const clpool_tensor *tensor, const int64_t **plane) {
    CLP_TRY(clp_check_window(window));
    CLP_TRY(clp_check_shape(name, tensor));
    int leading = tensor->rank - window->rank;
    if (leading != 1 && leading != 2)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "%s is %s, but a %d-D window needs %d axes, or %d without a batch axis",
                        name, clp_shape_text(tensor->rank, tensor->shape).text, window->rank,
                        window->rank + 2, window->rank + 1);
    *plane = tensor->shape + leading;
    return CLPOOL_OK;
}

static clpool_status describe(const clpool_tensor *model, clpool_dtype dtype, int rank,
                              const int64_t *plane, clpool_tensor *result) {
    if (!result)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the tensor to describe is NULL");
    int64_t shape[CLPOOL_MAX_RANK];
    memcpy(shape, model->shape, sizeof shape);
    memcpy(shape + model->rank - rank, plane, (size_t)rank * sizeof *plane);
    clpool_tensor described = clpool_tensor_like(model, dtype, shape);
    CLP_TRY(clp_check_shape("the result", &described));
    *result = described;
    return CLPOOL_OK;
}

static clpool_dtype narrowest_index_type(int64_t cells) {
    if (cells <= UINT8_MAX)
        return CLPOOL_UINT8;
    if (cells <= UINT16_MAX)
        return CLPOOL_UINT16;
    return cells <= INT32_MAX ? CLPOOL_INT32 : CLPOOL_INT64;
}

static clpool_status describe_pooling(const clpool_window *window, const clpool_tensor *x,
                                      bool indices, clpool_tensor *result) {
    const int64_t *plane;
    CLP_TRY(clp_plane_size(window, "x", x, &plane));
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(clpool_window_axes(window, plane, axes));
    int64_t pooled[CLPOOL_MAX_WINDOW_RANK];
    for (int i = 0; i < window->rank; i++)
        pooled[i] = axes[i].output;
    clpool_dtype index_type = window->index_format == CLPOOL_INDEX_WINDOW
                                  ? narrowest_index_type(clp_window_cells(window->rank, axes))
                                  : CLPOOL_INT64;
    return describe(x, indices ? index_type : x->dtype, window->rank, pooled, result);
}

clpool_status clpool_describe_pooled(const clpool_window *window, const clpool_tensor *x,
                                     clpool_tensor *y) {
    return describe_pooling(window, x, false, y);
}

clpool_status clpool_describe_indices(const clpool_window *window, const clpool_tensor *x,
                                      clpool_tensor *indices) {
    return describe_pooling(window, x, true, indices);
}

static clpool_status default_size(const clpool_window *window, const int64_t *plane,
                                  int64_t *size) {
    if (window->placement != CLPOOL_SLIDING)
        return CLP_FAIL(
            CLPOOL_INVALID_ARGUMENT,
            "unpooling an adaptive, global or fractional window needs the size before pooling");
    for (int i = 0; i < window->rank; i++) {
        CLP_TRY(clp_default_unpooled_size(window, i, plane[i], &size[i]));
        if (size[i] < 1 && plane[i] > 0)
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                            "unpooling %s gives %" PRId64
                            " cells on pooled axis %d once the padding "
                            "is removed; pass the size before pooling",
                            clp_shape_text(window->rank, plane).text, size[i], i);
    }
    return CLPOOL_OK;
}

clpool_status clpool_describe_unpooled(const clpool_window *window, const clpool_tensor *pooled,
                                       const int64_t *size, clpool_tensor *unpooled) {
    const int64_t *plane;
    CLP_TRY(clp_plane_size(window, "the pooled tensor", pooled, &plane));
    int64_t usual[CLPOOL_MAX_WINDOW_RANK];
    if (!size) {
        CLP_TRY(default_size(window, plane, usual));
        size = usual;
    }
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(clp_unpooling_axes(window, plane, size, axes));
    return describe(pooled, pooled->dtype, window->rank, size, unpooled);
}
