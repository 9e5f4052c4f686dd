/* Splitting a tensor into parts along an axis, and joining parts into one.
 *
 * `parts` is an array of partition->count tensors. They have the whole tensor's type and rank, and
 * its size on every axis but the partition's, where their sizes add up to the whole's. A part may
 * be empty, and each tensor may have its own strides. Inputs come before outputs.
 *
 * Values of any type are copied bit for bit, with no temporaries, in one launch for up to eight
 * parts. The two _backward functions take launch.accumulate, under which integers wrap around.
 * Each is the other's gradient, so they serve every higher order too. */
#ifndef CLPOOL_SPLIT_H
#define CLPOOL_SPLIT_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

#define CLPOOL_MAX_PARTS 4096

typedef struct clpool_partition {
    int axis;  /* -1 is the last */
    int count; /* of parts: 1 to CLPOOL_MAX_PARTS */
    /* NULL, or `count` flags. A dropped part keeps its place, but its buffer is not used. As an
     * output it is not written; as an input it stands for zeros. */
    const bool *dropped;
    int64_t reserved[6];
} clpool_partition;

/* Describe tensors without gaps or buffers, and need no device. The parts have these `sizes` on the
 * axis, and x's memory order. The joined tensor has the order of its largest part. */
CLPOOL_API clpool_status clpool_describe_parts(const clpool_partition *partition,
                                               const clpool_tensor *x, const int64_t *sizes,
                                               clpool_tensor *parts);
CLPOOL_API clpool_status clpool_describe_joined(const clpool_partition *partition,
                                                const clpool_tensor *parts, clpool_tensor *y);

CLPOOL_API clpool_status clpool_split(clpool_runtime *runtime, const clpool_partition *partition,
                                      const clpool_tensor *x, const clpool_tensor *parts,
                                      const clpool_launch *launch);

/* Joins the parts' gradients. Where a part was dropped, gx gets zeros, or is left as it is under
 * launch.accumulate. */
CLPOOL_API clpool_status clpool_split_backward(clpool_runtime *runtime,
                                               const clpool_partition *partition,
                                               const clpool_tensor *gparts, const clpool_tensor *gx,
                                               const clpool_launch *launch);

CLPOOL_API clpool_status clpool_concat(clpool_runtime *runtime, const clpool_partition *partition,
                                       const clpool_tensor *parts, const clpool_tensor *y,
                                       const clpool_launch *launch);

/* Splits y's gradient. Drop the parts that need none. */
CLPOOL_API clpool_status clpool_concat_backward(clpool_runtime *runtime,
                                                const clpool_partition *partition,
                                                const clpool_tensor *gy,
                                                const clpool_tensor *gparts,
                                                const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
