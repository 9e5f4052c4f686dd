#include "timing.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The contenders are the probes, then these. */
enum {
    OURS = PROBE_COUNT,
    PEER,
    CONTENDERS
};

/* A GPU needs several launches a sample to hide their cost. */
static double sample(const family *kind, const job *work, int which, const probes *yardsticks,
                     int contender) {
    bool on_host =
        clpool_runtime_device(yardsticks->runtime)->kind == CLPOOL_DEVICE_CPU || contender == PEER;
    int launches = on_host ? 1 : 10;
    double start = now_ms();
    for (int i = 0; i < launches; i++)
        if (contender == PEER)
            kind->run_peer(work->state, which);
        else if (contender == OURS)
            kind->enqueue(work->state, which);
        else
            enqueue_probe(yardsticks, (probe)contender);
    must(clpool_finish(yardsticks->runtime));
    double ms = (now_ms() - start) / launches;
    if (contender == PEER) /* its threads spin for a while, which would slow the next contender */
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return ms;
}

timing time_pass(const family *kind, const job *work, int which, probes *yardsticks, int rounds) {
    const pass *timed = &work->passes[which];
    double read = (double)timed->bytes_read, written = (double)timed->bytes_written;
    timing result = {.bytes = timed->bytes_read + timed->bytes_written};
    int contenders = timed->peer ? CONTENDERS : PEER;
    double probed = (double)size_probes(yardsticks, result.bytes / 2);
    size_t count = (size_t)rounds;
    double *samples = must_allocate(CONTENDERS * count * sizeof *samples), medians[CONTENDERS];
    for (int contender = 0; contender < contenders; contender++)
        sample(kind, work, which, yardsticks, contender);
    for (size_t round = 0; round < count; round++)
        for (int contender = 0; contender < contenders; contender++)
            samples[(size_t)contender * count + round] =
                sample(kind, work, which, yardsticks, contender);
    for (size_t contender = 0; contender < CONTENDERS; contender++) {
        qsort(samples + contender * count, count, sizeof *samples, ascending);
        medians[contender] = samples[contender * count + count / 2];
    }
    const double *ours = samples + OURS * count;
    result.ms = medians[OURS];
    result.peer_ms = medians[PEER];
    result.spread = (ours[count * 3 / 4] - ours[count / 4]) / result.ms;
    result.copy_ms =
        fmin(medians[PLAIN_COPY], medians[STREAMING_COPY]) * (read + written) / (2 * probed);
    result.floor_ms = (medians[PLAIN_READ] * read +
                       fmin(medians[PLAIN_WRITE], medians[STREAMING_WRITE]) * written) /
                      probed;
    free(samples);
    return result;
}
