/* Times a pass in turns with the probes and its peer, so that a noisy machine slows them alike. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "job.h"
#include "probes.h"

typedef struct timing {
    double ms;       /* the median */
    double spread;   /* the interquartile range over the median */
    double copy_ms;  /* for the faster copy to move as many bytes */
    double floor_ms; /* to read the input and write the output, at the probes' rates */
    double peer_ms;  /* 0 without a peer */
    int64_t bytes;
} timing;

timing time_pass(const family *kind, const job *work, int which, probes *yardsticks, int rounds);

#endif
