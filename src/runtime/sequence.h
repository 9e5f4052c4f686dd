/* A call of any number of steps over one scratch buffer, each waiting for the one before. */
#ifndef CLP_RUNTIME_SEQUENCE_H
#define CLP_RUNTIME_SEQUENCE_H

#include "runtime/launch.h"
#include "runtime/scratch.h"

typedef struct clp_sequence {
    clpool_runtime *runtime;
    cl_mem scratch;     /* NULL if it has no bytes, or the call only compiles */
    clpool_launch next; /* the call's settings, with the wait list of the next step */
    cl_event last;
    clp_block *block;
    bool discards_scratch; /* else it is kept for the next call */
} clp_sequence;

/* For checked launch settings. After a success, clp_end_sequence() must follow. */
clpool_status clp_begin_sequence(clpool_runtime *runtime, const clpool_launch *launch,
                                 clp_scratch scratch, clp_sequence *sequence);

clpool_status clp_run_step(clp_sequence *sequence, const clp_dispatch *dispatch);

/* Takes over the event of a step that was enqueued some other way. */
void clp_note_step(clp_sequence *sequence, cl_event event);

/* Gives the caller its event if `status` is a success. */
clpool_status clp_end_sequence(clp_sequence *sequence, clpool_status status);

#endif
