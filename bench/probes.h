/* Copy, read and write kernels: the yardsticks that each row is timed beside. */
#ifndef BENCH_PROBES_H
#define BENCH_PROBES_H

#include "bench.h"

typedef enum probe {
    PLAIN_COPY,
    STREAMING_COPY,
    PLAIN_READ,
    PLAIN_WRITE,
    STREAMING_WRITE,
    PROBE_COUNT
} probe;

typedef struct probes {
    clpool_runtime *runtime;
    cl_kernel kernels[PROBE_COUNT];
    clpool_tensor from, to;
    size_t item_bytes, group_size;
} probes;

probes open_probes(clpool_runtime *runtime);
void close_probes(probes *all);

/* Gives the probes two buffers of about `bytes` each, and returns their exact size. */
int64_t size_probes(probes *all, int64_t bytes);

void enqueue_probe(const probes *all, probe which);

#endif
