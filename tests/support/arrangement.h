/* How a test lays a tensor out in its buffer. All zero is dense NCHW between guard bands. */
#ifndef SUPPORT_ARRANGEMENT_H
#define SUPPORT_ARRANGEMENT_H

#include <clpool/tensor.h>

/* Arrays and masks number the axes N, C, spatial, even when the tensor has no batch axis. */
enum {
    BATCH_AXIS,
    CHANNEL_AXIS,
    FIRST_SPATIAL_AXIS,
    AXIS_LIMIT = 5
};

typedef enum axis_order {
    ORDER_NCHW,
    ORDER_NHWC,
    ORDER_COLUMN_MAJOR,
    ORDER_PERMUTED,
} axis_order;

typedef struct arrangement {
    axis_order order;
    uint64_t permutation; /* the seed of ORDER_PERMUTED */
    int gaps[AXIS_LIMIT]; /* added to the axis's stride */
    unsigned reversed;    /* axes with a negative stride */
    unsigned broadcast;   /* axes with a stride of zero */
    int offset;           /* elements after an aligned address */
    bool unguarded;       /* the tensor reaches both ends of its buffer: see fence.h */
} arrangement;

/* Sets the strides and offset of a view that has its shape. Returns the buffer's elements. */
int64_t arrange(const arrangement *how, bool has_batch, clpool_tensor *view);

#endif
