/* Where tuning and proofs run a sample: on a queue of their own, which the caller's events cannot
 * hold back, into outputs of their own, and against an answer. */
#ifndef CLP_ENGINE_REHEARSAL_H
#define CLP_ENGINE_REHEARSAL_H

#include "engine/schedule.h"

typedef struct clp_rehearsal {
    clpool_runtime *runtime;
    clp_sample *sample;
    unsigned owned; /* the arguments whose buffers are the rehearsal's */
    clpool_launch launch;
    size_t bytes;                    /* of all outputs, each from a multiple of 8 */
    unsigned char *answer, *fetched; /* the first run's outputs, and the latest's */
} clp_rehearsal;

/* Gives the sample's outputs new buffers, and with `own_inputs` its inputs too. Close the rehearsal
 * after a failure too. */
clpool_status clp_open_rehearsal(clp_rehearsal *rehearsal, clpool_runtime *runtime,
                                 clp_sample *sample, bool accumulate, bool own_inputs);
void clp_close_rehearsal(clp_rehearsal *rehearsal);

/* Runs the schedule once. The first one verified sets the answer for the others. */
clpool_status clp_verify(clp_rehearsal *rehearsal, clp_schedule *schedule, bool *agrees);

/* Runs it once, against the family's known answer. */
clpool_status clp_verify_known(clp_rehearsal *rehearsal, clp_schedule *schedule, bool *agrees);

/* The mean time of this many runs in a row. */
clpool_status clp_time(clp_rehearsal *rehearsal, clp_schedule *schedule, int runs,
                       double *milliseconds);

#endif
