/* Device tensors without gaps. They have `data` on the host only while they are mapped. */
#ifndef BENCH_TENSORS_H
#define BENCH_TENSORS_H

#include "bench.h"
#include "reference/elements.h"

ref_tensor open_tensor(clpool_runtime *runtime, clpool_tensor description, int64_t offset);

/* The bytes of its elements. */
int64_t payload_of(const clpool_tensor *view);

/* For reading. */
void map_tensor(clpool_runtime *runtime, ref_tensor *tensor);
void unmap_tensor(clpool_runtime *runtime, ref_tensor *tensor);

/* The noise is uniform in [-1, 1), and differs by seed. */
void fill_with_noise(clpool_runtime *runtime, ref_tensor *tensor, int seed);
void poison(clpool_runtime *runtime, ref_tensor *tensor);

/* These look at every element of a mapped tensor, and die naming the workload: if one is still
 * poisoned, or differs from the one in a peer's buffer by more than a sum of `terms` is rounded. */
void check_written(const char *workload, const ref_tensor *tensor);
void check_agreement(const char *workload, const ref_tensor *tensor, const void *theirs,
                     int64_t terms);

#endif
