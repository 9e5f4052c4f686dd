#include "runtime/sequence.h"

#include "core/error.h"
#include "runtime/ordering.h"

clpool_status clp_begin_sequence(clpool_runtime *runtime, const clpool_launch *launch,
                                 clp_scratch scratch, clp_sequence *sequence) {
    *sequence = (clp_sequence){.runtime = runtime, .next = *launch};
    sequence->next.queue = clp_ordering_of(runtime, launch).queue;
    if (scratch.bytes == 0 || launch->compile_only)
        return CLPOOL_OK;
    CLP_TRY(clp_borrow_scratch(runtime, sequence->next.queue, scratch, &sequence->block));
    sequence->scratch = sequence->block->buffer;
    return CLPOOL_OK;
}

void clp_note_step(clp_sequence *sequence, cl_event event) {
    if (!event)
        return;
    if (sequence->last)
        clReleaseEvent(sequence->last);
    sequence->last = event;
    sequence->next.wait_list = &sequence->last;
    sequence->next.wait_count = 1;
}

clpool_status clp_run_step(clp_sequence *sequence, const clp_dispatch *dispatch) {
    cl_event event = NULL;
    clpool_launch launch = sequence->next;
    launch.event = &event;
    clpool_status status = clp_run(sequence->runtime, dispatch, &launch);
    clp_note_step(sequence, event);
    return status;
}

clpool_status clp_end_sequence(clp_sequence *sequence, clpool_status status) {
    if (sequence->block)
        clp_return_scratch(sequence->runtime, sequence->block, sequence->last,
                           status != CLPOOL_OK || sequence->discards_scratch);
    if (!sequence->last)
        return status == CLPOOL_OK ? clp_run(sequence->runtime, NULL, &sequence->next) : status;
    if (status == CLPOOL_OK && sequence->next.event)
        *sequence->next.event = sequence->last;
    else
        clReleaseEvent(sequence->last);
    return status;
}
