/* Times a pass in turns with the probes, so that a noisy machine slows them alike. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "pooling.h"
#include "probes.h"

typedef struct timing {
    double ms;       /* the median */
    double spread;   /* the interquartile range over the median */
    double copy_ms;  /* for the faster copy to move as many bytes */
    double floor_ms; /* to read the input and write the output, at the probes' rates */
    int64_t bytes;
} timing;

timing time_pass(const pooling *job, pass which, probes *yardsticks, int rounds);

#endif
