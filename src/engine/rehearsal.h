/* Where trials run: a queue and outputs of their own, and the answer that they must give. */
#ifndef CLP_ENGINE_REHEARSAL_H
#define CLP_ENGINE_REHEARSAL_H

#include "engine/tuning.h"

typedef struct clp_stage {
    clpool_runtime *runtime;
    const clp_subject *subject;
    clpool_launch launch;
    size_t outputs_owned;
    size_t bytes;                    /* of all outputs, each from a multiple of 8 */
    unsigned char *answer, *fetched; /* the first run's outputs, and the latest's */
} clp_stage;

/* Waits for what `launch` would wait for. Close the stage after a failure too. */
clpool_status clp_open_stage(clp_stage *stage, clpool_runtime *runtime, const clp_subject *subject,
                             const clpool_launch *launch);
void clp_close_stage(clp_stage *stage);

/* Runs the trial once. The first one verified sets the answer for the others. */
clpool_status clp_verify_trial(clp_stage *stage, clp_trial *trial, bool *agrees);

/* The mean time of this many calls in a row. */
clpool_status clp_time_trial(clp_stage *stage, clp_trial *trial, int calls, double *milliseconds);

#endif
