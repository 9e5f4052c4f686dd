/* What tuning needs to know of a split or concat. */
#include <stdlib.h>

#include "engine/tuning.h"
#include "ops/split/call.h"
#include "runtime/driver.h"

int64_t clp_write_split_key(FILE *key, const void *split_call) {
    const clp_split_call *call = split_call;
    int axis = clp_cut_axis(call->partition, call->whole->rank);
    bool batched = axis != 0;
    fprintf(key, "%s axis=%d", call->operation->name, axis);
    clp_write_tensor_key(key, call->operation->whole_name, call->whole, batched);
    for (int i = 0; i < call->partition->count; i++)
        if (clp_is_dropped(call->partition, i))
            fprintf(key, " dropped=%lld", (long long)call->parts[i].shape[axis]);
        else
            clp_write_tensor_key(key, "part", &call->parts[i], batched);
    return batched ? call->whole->shape[0] : 1;
}

static clpool_status run_trial(clpool_runtime *runtime, void *call, clp_trial *trial,
                               const clpool_launch *launch) {
    clp_split_call *own = call;
    own->trial = trial;
    return clp_run_split(runtime, own, launch);
}

/* `parts` and `outputs` have room for the call's parts. */
static clpool_status tune_copy(clpool_runtime *runtime, clp_split_call call, clpool_tensor *parts,
                               clpool_tensor **outputs, const clpool_launch *launch) {
    clpool_tensor whole;
    size_t count = 0;
    for (int i = 0; i < call.partition->count; i++) {
        parts[i] = call.parts[i];
        if (!call.operation->joins && !clp_is_dropped(call.partition, i))
            outputs[count++] = &parts[i];
    }
    call.parts = parts;
    if (call.operation->joins && call.whole) {
        whole = *call.whole;
        call.whole = outputs[count++] = &whole;
    }
    return clp_tune(
        runtime,
        &(clp_subject){call.operation->name, &call, run_trial, outputs, count, !launch->accumulate},
        launch);
}

clpool_status clp_tune_split(clpool_runtime *runtime, const clp_split_call *call,
                             const clpool_launch *launch) {
    size_t count = (size_t)call->partition->count;
    clpool_tensor *parts = calloc(count, sizeof *parts), **outputs = calloc(count, sizeof *outputs);
    clpool_status status = parts && outputs ? tune_copy(runtime, *call, parts, outputs, launch)
                                            : CLP_OUT_OF_HOST_MEMORY();
    free(parts);
    free(outputs);
    return status;
}
