/* A run of the benchmark: its device, yardsticks and peers, and the results so far. */
#ifndef BENCH_SESSION_H
#define BENCH_SESSION_H

#include "options.h"
#include "probes.h"
#include "script.h"

enum {
    VARIANT_NAME_SIZE = 32
};

typedef struct peer_time {
    char name[PEER_NAME_SIZE];
    double ms;
} peer_time;

typedef struct result {
    const workload *row;
    pass timed;
    attempt call;
    clpool_layout layout;
    clpool_dtype dtype;
    bool uses_indices;
    bool is_headline; /* the default variant, with the first kind of indices that was asked for */
    char variant[VARIANT_NAME_SIZE];
    int64_t batch;
    double ms, spread;
    double copy_ms;     /* for the faster copy to move as many bytes */
    double floor_ms;    /* to read the input and write the output, at the probes' rates */
    double compile_ms;  /* what the first call took beyond the median */
    double transfer_ms; /* to upload the input and download the output */
    peer_time peers[1 + MOST_SERVED]; /* the fastest first */
    int peer_count;
} result;

typedef struct session {
    const options *chosen;
    clpool_runtime *runtime;
    /* It has the same queue, and learns variants' names. A runtime that profiles plans every call
     * anew, so nothing is timed on it. */
    clpool_runtime *observer;
    char observed_variant[VARIANT_NAME_SIZE];
    bool on_cpu;
    probes yardsticks;
    server peers;
    result *results;
    size_t result_count;
} session;

void open_session(session *run, const options *chosen);
void close_session(session *run);

/* The headline result of `model`'s pass and layout for this row and type, or NULL. */
const result *find_twin(const session *run, const result *model, const workload *row,
                        clpool_dtype dtype);

double gigabytes_per_second(const result *measured);

#endif
