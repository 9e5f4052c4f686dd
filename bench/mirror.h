/* Tensors without gaps that are on the device and mirrored on the host. */
#ifndef BENCH_MIRROR_H
#define BENCH_MIRROR_H

#include "bench.h"
#include "reference/elements.h"

ref_tensor open_mirror(clpool_runtime *runtime, clpool_tensor description);
void close_mirror(ref_tensor *tensor);

/* Both sides. The noise is uniform in [-1, 1), and differs by seed. */
void fill_with_noise(clpool_runtime *runtime, const ref_tensor *tensor, uint64_t seed);
void poison(clpool_runtime *runtime, const ref_tensor *tensor);

void download(clpool_runtime *runtime, const ref_tensor *tensor);

#endif
