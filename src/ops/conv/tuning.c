/* What tuning needs to know of a convolution. */
#include "engine/tuning.h"
#include "core/error.h"
#include "ops/catalog.h"
#include "ops/conv/call.h"

static const char *operation_of(const clp_conv_pass *pass) {
    return clp_conv_family.operation_name(pass->direction);
}

/* A bias changes too little to count, unless it is the result. */
int64_t clp_write_conv_key(FILE *key, const void *checked_pass) {
    static const char *const names[CLP_CONV_ROLES] = {"x", "y", "w", "bias"};
    const clp_checked_conv_pass *checked = checked_pass;
    const clp_conv_pass *pass = checked->pass;
    const clpool_tensor *y = pass->operands[CLP_CONV_Y].tensor;
    int rank = checked->call->window->rank;
    bool batched = y->rank == rank + 2, for_bias = pass->direction == CLP_CONV_BIAS;
    fputs(operation_of(pass), key);
    for (size_t role = 0; role < (for_bias ? CLP_CONV_ROLES : CLP_CONV_B); role++)
        if (pass->operands[role].tensor)
            clp_write_tensor_key(key, names[role], pass->operands[role].tensor,
                                 batched && role < CLP_CONV_W);
    if (!for_bias)
        clp_write_window_key(key, rank, checked->axes);
    return batched ? y->shape[0] : 1;
}

static clpool_status run_trial(clpool_runtime *runtime, void *call, clp_trial *trial,
                               const clpool_launch *launch) {
    ((clp_conv_call *)call)->trial = trial;
    return clp_enqueue_conv(runtime, call, launch);
}

clpool_status clp_tune_conv(clpool_runtime *runtime, const clp_conv_call *call,
                            const clpool_launch *launch) {
    for (size_t i = 0; i < call->pass_count; i++) {
        clp_conv_call own = *call;
        clp_conv_pass *pass = own.passes;
        clpool_tensor result, *outputs[] = {&result};
        own.pass_count = 1;
        *pass = call->passes[i];
        for (clp_operand *each = pass->operands; each < pass->operands + CLP_CONV_ROLES; each++)
            if (each->written && each->tensor) {
                result = *each->tensor;
                each->tensor = &result;
            }
        CLP_TRY(clp_tune(runtime,
                         &(clp_subject){operation_of(pass), &own, run_trial, outputs, 1, false},
                         launch));
    }
    return CLPOOL_OK;
}
