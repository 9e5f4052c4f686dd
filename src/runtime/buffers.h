/* Checks of a single buffer. */
#ifndef CLP_RUNTIME_BUFFERS_H
#define CLP_RUNTIME_BUFFERS_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

/* Checks a tensor, and that the device can make a buffer of its clpool_tensor_bytes(). */
clpool_status clp_measure_buffer(const clpool_runtime *runtime, const clpool_tensor *tensor,
                                 int64_t *bytes);

/* Checks that a tensor with elements has a buffer of this context that holds it, and that was made
 * with none of the `forbidden` access flags. */
clpool_status clp_check_buffer(const clpool_runtime *runtime, const char *name,
                               const clpool_tensor *tensor, cl_mem_flags forbidden);

#endif
