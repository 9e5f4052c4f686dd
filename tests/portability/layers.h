/* Layers of real networks, which between them get every variant that a GPU has. */
#ifndef PORTABILITY_LAYERS_H
#define PORTABILITY_LAYERS_H

#include <clpool/clpool.h>

typedef enum layer_kind {
    POOLING,       /* with window-local indices */
    PLANE_POOLING, /* with PyTorch's */
    CONCAT,
    TURNED_CONCAT, /* the parts have the other layout */
    CONV,
    DEPTHWISE
} layer_kind;

typedef struct layer {
    const char *name;
    layer_kind kind;
    clpool_layout layout;
    int64_t shape[4];
    int64_t size, stride, pad; /* a stride of 0 makes `size` that of adaptive pooling's output */
} layer;

/* NULL past the last. */
const layer *layer_at(size_t position);

/* Has the library build the programs of an operation on the layer. `variant` may be NULL. Gives
 * CLPOOL_UNSUPPORTED if the layer has no such operation, or the variant declines it. */
clpool_status plan_layer(clpool_runtime *runtime, const layer *l, clpool_dtype dtype,
                         const char *operation, const char *variant);

#endif
