/* Presets that make a window behave as a framework's does. Nothing here needs a device. */
#ifndef CLPOOL_FRAMEWORKS_H
#define CLPOOL_FRAMEWORKS_H

#include <clpool/window.h>

CLPOOL_BEGIN_DECLS

typedef enum clpool_framework {
    CLPOOL_PYTORCH = 0,
    CLPOOL_TORCH7 = 1,
    CLPOOL_THEANO = 2,
    CLPOOL_MINDSPORE = 3,
    CLPOOL_TENSORFLOW = 4,
    CLPOOL_CHAINER = 5,
    CLPOOL_ONNX = 6,
} clpool_framework;

/* Some defaults differ between a framework's own layers. Unpooling uses CLPOOL_POOL_MAX. */
typedef enum clpool_pool_kind {
    CLPOOL_POOL_MAX = 0,
    CLPOOL_POOL_AVG = 1,
    CLPOOL_POOL_SUM = 2,
    CLPOOL_POOL_LP = 3,
} clpool_pool_kind;

/* The lower-case name ("pytorch"), or NULL past the last. */
CLPOOL_API const char *clpool_framework_name(clpool_framework framework);

/* Sets rounding, default_stride, index_format and every rule to the framework's defaults. Sizes,
 * strides, padding and divisor stay as they are. Set the rank first: a few defaults depend on it.
 * Any setting may be changed afterwards. */
CLPOOL_API clpool_status clpool_window_like(clpool_window *window, clpool_framework framework,
                                            clpool_pool_kind kind);

/* clpool computes windows that a framework would refuse, such as padding past half the size. This
 * returns CLPOOL_UNSUPPORTED, with the reason, if the framework's own layer has no such geometry.
 */
CLPOOL_API clpool_status clpool_framework_accepts(clpool_framework framework, clpool_pool_kind kind,
                                                  const clpool_window *window,
                                                  const int64_t *input_size);

/* Finds settings that PyTorch's own layer accepts and that give the same values on finite inputs of
 * this size, or returns CLPOOL_UNSUPPORTED with the reason that none do. A sum's are an average's.
 * A window with no real cell has none. CLPOOL_TOO_LARGE means that the search was too long. */
CLPOOL_API clpool_status clpool_pytorch_equivalent(clpool_pool_kind kind,
                                                   const clpool_window *window,
                                                   const int64_t *input_size,
                                                   clpool_window *equivalent);

CLPOOL_END_DECLS

#endif
