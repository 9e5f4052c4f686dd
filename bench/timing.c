#include "timing.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Contender PROBE_COUNT is the pass. A GPU needs several launches a sample to hide their cost. */
static double sample(const pooling *job, pass which, const probes *yardsticks, int contender) {
    int launches = clpool_runtime_device(job->runtime)->kind == CLPOOL_DEVICE_CPU ? 1 : 10;
    double start = now_ms();
    for (int i = 0; i < launches; i++)
        if (contender == PROBE_COUNT)
            enqueue_pass(job, which);
        else
            enqueue_probe(yardsticks, (probe)contender);
    must(clpool_finish(job->runtime));
    return (now_ms() - start) / launches;
}

timing time_pass(const pooling *job, pass which, probes *yardsticks, int rounds) {
    double read = (double)bytes_read(job, which), written = (double)bytes_written(job, which);
    timing result = {.bytes = (int64_t)(read + written)};
    double probed = (double)size_probes(yardsticks, result.bytes / 2);
    size_t count = (size_t)rounds;
    double *samples = must_allocate((PROBE_COUNT + 1) * count * sizeof *samples),
           medians[PROBE_COUNT + 1];
    for (int contender = 0; contender <= PROBE_COUNT; contender++)
        sample(job, which, yardsticks, contender);
    for (size_t round = 0; round < count; round++)
        for (int contender = 0; contender <= PROBE_COUNT; contender++)
            samples[(size_t)contender * count + round] = sample(job, which, yardsticks, contender);
    for (size_t contender = 0; contender <= PROBE_COUNT; contender++) {
        qsort(samples + contender * count, count, sizeof *samples, ascending);
        medians[contender] = samples[contender * count + count / 2];
    }
    const double *ours = samples + PROBE_COUNT * count;
    result.ms = medians[PROBE_COUNT];
    result.spread = (ours[count * 3 / 4] - ours[count / 4]) / result.ms;
    result.copy_ms =
        fmin(medians[PLAIN_COPY], medians[STREAMING_COPY]) * (read + written) / (2 * probed);
    result.floor_ms = (medians[PLAIN_READ] * read +
                       fmin(medians[PLAIN_WRITE], medians[STREAMING_WRITE]) * written) /
                      probed;
    free(samples);
    return result;
}
