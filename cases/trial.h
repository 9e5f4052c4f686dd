/* A step of a layer on a device, with seeded inputs, and its comparison with the reference. */
#ifndef CASES_TRIAL_H
#define CASES_TRIAL_H

#include "cases.h"

typedef enum trial_data {
    SMALL_INTEGERS, /* from -9 to 9, but not 0: there are ties, and sums are exact in any order */
    NOISE           /* uniform in [-1, 1) */
} trial_data;

/* It starts as {0}, and can be closed at any time. A failure leaves its cause in `error`. */
typedef struct trial {
    clpool_runtime *runtime;
    case_call call;
    ref_tensor tensors[LAYER_ROLES][LAYER_TENSORS]; /* also those that gave the call its inputs */
    bool shared[LAYER_ROLES][LAYER_TENSORS];        /* the buffer is another tensor's */
    char error[CASE_MESSAGE_SIZE];
} trial;

/* Inputs that an earlier step makes, such as indices, come from that step's `maker` variant, which
 * may be NULL. If there is a `twin`, whose layer differs only in its indices, it shares the rest,
 * and may not be used once that is closed.
 */
bool open_trial(trial *t, clpool_runtime *runtime, const case_layer *layer, const layer_step *step,
                trial_data data, const char *maker, const trial *twin);
void close_trial(trial *t);

bool poison_trial(trial *t);

/* Gives the tensors their `data`, for reading. */
bool map_trial(trial *t);
bool unmap_trial(trial *t);

/* For a mapped trial: `terms` as for a family's verify(), and no element may be poisoned still. */
bool verify_trial(trial *t, int64_t terms);

/* All of that, on small integers. A call that accumulates adds to zeros. Gives the call's status,
 * or CLPOOL_DRIVER_ERROR if it is wrong.
 */
clpool_status run_case(clpool_runtime *runtime, const layer_case *row, const char *operation,
                       const clpool_launch *launch, char message[CASE_MESSAGE_SIZE]);

/* Makes the call without buffers. `launch` must have compile_only. */
clpool_status compile_case(clpool_runtime *runtime, const layer_case *row, const char *operation,
                           const clpool_launch *launch);

#endif
