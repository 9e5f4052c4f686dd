/* The search for a call's fastest setting. */
#ifndef CLP_ENGINE_TUNING_H
#define CLP_ENGINE_TUNING_H

#include "engine/choice.h"

/* A private copy of a call, whose outputs the search gives other buffers. */
typedef struct clp_subject {
    const char *operation;
    void *call;
    clpool_status (*run)(clpool_runtime *runtime, void *call, clp_trial *trial,
                         const clpool_launch *launch);
    clpool_tensor *const *outputs;
    size_t output_count;
    bool exact; /* nothing is summed, so that every variant gives the same bits */
} clp_subject;

/* Checks the call, fills in launch->tuning and has the runtime adopt the winner. */
clpool_status clp_tune(clpool_runtime *runtime, const clp_subject *subject,
                       const clpool_launch *launch);

#endif
