/* Buffers for tensors. These are conveniences: any cl_mem of the runtime's context will do. */
#ifndef CLPOOL_MEMORY_H
#define CLPOOL_MEMORY_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

/* Sets tensor->buffer to a new one of clpool_tensor_bytes(), or to NULL for an empty tensor. */
CLPOOL_API clpool_status clpool_allocate(clpool_runtime *runtime, clpool_tensor *tensor);

/* Likewise over the clpool_tensor_bytes() at `host`, which must outlive the buffer and all work on
 * it. Devices that share host memory make no copy. To exchange data portably afterwards, upload or
 * download with the tensor's own address in that memory, which is free on such devices.
 *
 * No two buffers may wrap the same bytes, even to read them: OpenCL leaves the results undefined.
 * For tensors that overlap or interleave, wrap their memory once, and give each that buffer with
 * its own offset and strides. */
CLPOOL_API clpool_status clpool_wrap(clpool_runtime *runtime, clpool_tensor *tensor, void *host);

/* Releases tensor->buffer, if any, and sets it to NULL. Enqueued work keeps it alive. */
CLPOOL_API void clpool_release(clpool_tensor *tensor);

/* Like clpool_allocate(), but from the buffers that the runtime keeps for reuse. The buffer may be
 * larger than the tensor, and its contents are undefined.
 *
 * It is for commands enqueued on `queue` from now on; NULL means the runtime's. Its previous work
 * may still be pending there, so another queue must first wait for an event of this one. */
CLPOOL_API clpool_status clpool_borrow(clpool_runtime *runtime, clpool_tensor *tensor,
                                       cl_command_queue queue);

/* Gives back a borrowed tensor->buffer, if any, and sets it to NULL. Work on it may be pending on
 * the queue that it was borrowed for. Work on another must have ended, or that queue must already
 * wait for it. Fails only for a NULL runtime, or a buffer that is not borrowed from this one.
 *
 * A borrowed buffer may outlive its runtime: then use clpool_release(). Doing that earlier is safe,
 * but leaves its memory borrowed until the runtime is destroyed. */
CLPOOL_API clpool_status clpool_give_back(clpool_runtime *runtime, clpool_tensor *tensor);

/* The buffers that a runtime keeps, at their full sizes. Those of clpool_allocate() are not here.
 */
typedef struct clpool_memory_usage {
    int64_t borrowed_buffers;
    int64_t borrowed_bytes, peak_borrowed_bytes;
    int64_t held_bytes, peak_held_bytes; /* borrowed, idle and scratch */
    int64_t scratch_bytes;               /* for calls' own use, the workspace included */
    int64_t buffers_created;             /* this and the next two count from the runtime's start */
    int64_t retries;                     /* times that idle buffers were released to make room */
    int64_t failures;                    /* times that one was refused for lack of memory */
    int64_t reserved[23];
} clpool_memory_usage;

CLPOOL_API clpool_status clpool_memory_info(clpool_runtime *runtime, clpool_memory_usage *usage);

/* Lowers both peaks to the present values. */
CLPOOL_API clpool_status clpool_memory_reset_peaks(clpool_runtime *runtime);

/* Releases the idle buffers, scratch too. Enqueued work keeps its own alive until it ends. */
CLPOOL_API clpool_status clpool_memory_trim(clpool_runtime *runtime);

/* Copy the elements of a tensor without gaps, in the order in which they lie in its buffer. They
 * block until the copy is done, unless launch->event is set: `host` must then outlive the event. */
CLPOOL_API clpool_status clpool_upload(clpool_runtime *runtime, const clpool_tensor *tensor,
                                       const void *host, const clpool_launch *launch);
CLPOOL_API clpool_status clpool_download(clpool_runtime *runtime, const clpool_tensor *tensor,
                                         void *host, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
