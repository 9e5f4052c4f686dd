#include "ops/pool/tuning.h"

#include "engine/tuning.h"

int64_t clp_write_pooling_key(FILE *key, const void *checked_call) {
    const clp_checked_call *checked = checked_call;
    const clp_call *call = checked->call;
    const clpool_window *window = call->window;
    fputs(call->operation->name, key);
    for (clp_role role = CLP_X; role < CLP_SCRATCH; role++) {
        const clpool_tensor *tensor = call->tensors[role];
        if (tensor && !(call->operation->shape_only & CLP_ROLE(role)))
            clp_write_tensor_key(key, clp_role_name(role), tensor,
                                 tensor->rank == window->rank + 2);
    }
    clp_write_window_key(key, window->rank, checked->pooling->axes);
    if (call->tensors[CLP_INDICES])
        fprintf(key, " format=%s", clpool_index_format_name(window->index_format));
    else if (window->tie_rule == CLPOOL_TIE_ALL)
        fputs(" ties=all", key);
    if (call->power > 0)
        fprintf(key, " p=%s", call->power == 1 ? "1" : call->power == 2 ? "2" : "other");
    return checked->pooling->batch;
}

static clpool_status run_trial(clpool_runtime *runtime, void *call, clp_trial *trial,
                               const clpool_launch *launch) {
    ((clp_call *)call)->trial = trial;
    return clp_enqueue_call(runtime, call, launch);
}

static bool only_selects(const clp_operation *operation) {
    int fold = operation->steps[operation->steps[1].variants ? 1 : 0].fold;
    return fold == FOLD_MAX || fold == FOLD_PICK || fold == SPREAD_ASSIGN;
}

clpool_status clp_tune_pooling(clpool_runtime *runtime, const clp_call *call,
                               const clpool_launch *launch) {
    clp_call own = *call;
    clpool_tensor copies[CLP_ROLE_COUNT], *outputs[CLP_ROLE_COUNT];
    size_t count = 0;
    for (clp_role role = CLP_X; role < CLP_SCRATCH; role++)
        if (call->tensors[role] && call->operation->outputs & CLP_ROLE(role)) {
            copies[role] = *call->tensors[role];
            own.tensors[role] = outputs[count++] = &copies[role];
        }
    bool exact = only_selects(call->operation) && !launch->accumulate;
    return clp_tune(runtime,
                    &(clp_subject){call->operation->name, &own, run_trial, outputs, count, exact},
                    launch);
}
