/* A case's tensors in device buffers, with guard bands round them and in their gaps. */
#ifndef SUPPORT_STAGE_H
#define SUPPORT_STAGE_H

#include "support/case.h"
#include "support/fence.h"

#include <clpool/runtime.h>

typedef struct staged_buffer {
    cl_mem memory;
    fence host_memory; /* under the buffer of an unguarded tensor */
    size_t bytes;
    unsigned char *sent;     /* what the device held before the call */
    unsigned char *received; /* and after it */
} staged_buffer;

/* A test may change `call` and `launch` between staging and running. */
typedef struct stage {
    ref_call call; /* its tensors' data is what was received */
    clpool_launch launch;
    staged_buffer buffers[REF_ROLE_COUNT];
} stage;

/* The guards of inputs would win a maximum and spoil a sum. Outputs start as NaN, where the call
 * does not add to them. */
stage stage_case(const test_case *test);

/* Overwrites the elements of outputs that the call does not add to. */
void poison_outputs(stage *staged, unsigned char poison);

/* Sends every buffer, makes the call, and receives every buffer. */
clpool_status run_stage(stage *staged);

/* The first element of the role's buffer that changed, or -1. */
int64_t first_change(const stage *staged, ref_role role);

/* Likewise, but passing over the tensor's own elements. */
int64_t first_damaged_guard(const stage *staged, ref_role role);

void release_stage(stage *staged);

#endif
