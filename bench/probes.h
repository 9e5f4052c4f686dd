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
    cl_kernel kernels[PROBE_COUNT + 1]; /* the last does nothing */
    clpool_tensor from, to;
    void *host; /* as large as either */
    size_t item_bytes, group_size;
} probes;

probes open_probes(clpool_runtime *runtime);
void close_probes(probes *all);

/* Makes room to read `bytes` and write as many, and returns them rounded up to what a probe takes.
 */
int64_t size_probes(probes *all, int64_t bytes);

void enqueue_probe(const probes *all, probe which, int64_t bytes);

/* The least that a launch can cost: one work-item, and arguments that are set already. */
void enqueue_nothing(const probes *all);

typedef struct transfer_times {
    double upload_ms, download_ms;
} transfer_times;

transfer_times time_transfers(const probes *all, int64_t bytes);

#endif
