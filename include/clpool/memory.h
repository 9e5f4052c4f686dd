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

/* Copy the elements of a tensor without gaps, in the order in which they lie in its buffer. They
 * block until the copy is done, unless launch->event is set: `host` must then outlive the event. */
CLPOOL_API clpool_status clpool_upload(clpool_runtime *runtime, const clpool_tensor *tensor,
                                       const void *host, const clpool_launch *launch);
CLPOOL_API clpool_status clpool_download(clpool_runtime *runtime, const clpool_tensor *tensor,
                                         void *host, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
