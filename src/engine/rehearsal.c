#include "engine/rehearsal.h"

#include <clpool/memory.h>

#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/tensor.h"
#include "runtime/clock.h"
#include "runtime/driver.h"
#include "runtime/ordering.h"

enum {
    CHUNK = 1024,
    UNWRITTEN = 0xff, /* a NaN in every floating-point type */
    ADDED_TO = 0x3c,  /* and a small number */
};

/* Sums in another order differ by far less than this, and a missed term by more. */
static const double float_slack = 0x1p-12, double_slack = 0x1p-40;

static size_t bytes_of(const clpool_tensor *output) {
    return (size_t)clpool_tensor_bytes(output);
}

static size_t room_for(const clpool_tensor *output) {
    return (size_t)clp_round_up(clpool_tensor_bytes(output), sizeof(double));
}

clpool_status clp_open_stage(clp_stage *stage, clpool_runtime *runtime, const clp_subject *subject,
                             const clpool_launch *launch) {
    *stage = (clp_stage){
        .runtime = runtime, .subject = subject, .launch = {.accumulate = launch->accumulate}};
    clp_ordering order = clp_ordering_of(runtime, launch);
    if (order.wait_count)
        CLP_TRY(CLP_CL(clWaitForEvents, order.wait_count, order.wait_list));
    CLP_TRY(CLP_CL(clFinish, order.queue));
    cl_int code;
    stage->launch.queue =
        clCreateCommandQueue(runtime->context, runtime->device.id,
                             clp_is_profiling(runtime) ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    CLP_TRY(clp_driver_status("clCreateCommandQueue", code));
    for (; stage->outputs_owned < subject->output_count; stage->outputs_owned++) {
        clpool_tensor *output = subject->outputs[stage->outputs_owned];
        output->buffer = NULL;
        CLP_TRY(clpool_allocate(runtime, output));
        stage->bytes += room_for(output);
    }
    return CLPOOL_OK;
}

void clp_close_stage(clp_stage *stage) {
    if (stage->launch.queue) {
        clFinish(stage->launch.queue);
        clReleaseCommandQueue(stage->launch.queue);
    }
    for (size_t i = 0; i < stage->outputs_owned; i++)
        clpool_release(stage->subject->outputs[i]);
    free(stage->answer);
    free(stage->fetched);
}

/* A sum that cancels keeps the error of its terms, for whose size the other sums' stands. */
static double scale_of(clpool_dtype dtype, const unsigned char *elements, int64_t count) {
    double values[CHUNK], scale = 0;
    for (int64_t first = 0; first < count; first += CHUNK) {
        int64_t length = clp_min(CHUNK, count - first);
        clp_decode(dtype, elements + (size_t)first * clpool_dtype_size(dtype), length, values);
        scale = fmax(scale, clp_typical_size(values, length));
    }
    return scale;
}

static bool agree(const clpool_tensor *output, bool exact, const unsigned char *answer,
                  const unsigned char *got) {
    clpool_dtype dtype = output->dtype;
    size_t size = clpool_dtype_size(dtype), bytes = bytes_of(output);
    bool same = memcmp(answer, got, bytes) == 0;
    if (same || exact || !clp_is_float(dtype))
        return same;
    int64_t count = (int64_t)(bytes / size);
    double slack = dtype == CLPOOL_FLOAT64 ? double_slack : float_slack;
    double scale = scale_of(dtype, answer, count), rounding = 2 * clp_roundoff(dtype);
    for (int64_t i = 0; i < count; i++) {
        double wanted = clp_element(dtype, answer, i), found = clp_element(dtype, got, i);
        double allowed = slack * (scale + fabs(wanted)) + rounding * fabs(wanted);
        bool close = isfinite(wanted) ? fabs(found - wanted) <= allowed
                                      : found == wanted || (isnan(found) && isnan(wanted));
        if (!close)
            return false;
    }
    return true;
}

static clpool_status run_and_fetch(clp_stage *stage, clp_trial *trial, unsigned char *host) {
    const clp_subject *subject = stage->subject;
    clpool_tensor *const *outputs = subject->outputs;
    cl_command_queue queue = stage->launch.queue;
    const unsigned char filler = stage->launch.accumulate ? ADDED_TO : UNWRITTEN;
    for (size_t i = 0; i < subject->output_count; i++)
        if (outputs[i]->buffer)
            CLP_TRY(CLP_CL(clEnqueueFillBuffer, queue, outputs[i]->buffer, &filler, 1, 0,
                           bytes_of(outputs[i]), 0, NULL, NULL));
    CLP_TRY(subject->run(stage->runtime, subject->call, trial, &stage->launch));
    for (size_t i = 0; i < subject->output_count; host += room_for(outputs[i++]))
        if (outputs[i]->buffer)
            CLP_TRY(CLP_CL(clEnqueueReadBuffer, queue, outputs[i]->buffer, CL_TRUE, 0,
                           bytes_of(outputs[i]), host, 0, NULL, NULL));
    return CLPOOL_OK;
}

clpool_status clp_verify_trial(clp_stage *stage, clp_trial *trial, bool *agrees) {
    const clp_subject *subject = stage->subject;
    unsigned char **host = stage->answer ? &stage->fetched : &stage->answer;
    if (!*host && !(*host = calloc(stage->bytes + 1, 1)))
        return CLP_OUT_OF_HOST_MEMORY();
    CLP_TRY(run_and_fetch(stage, trial, *host));
    *agrees = true;
    for (size_t i = 0, at = 0; i < subject->output_count; at += room_for(subject->outputs[i++]))
        *agrees &= agree(subject->outputs[i], subject->exact, stage->answer + at, *host + at);
    return CLPOOL_OK;
}

clpool_status clp_time_trial(clp_stage *stage, clp_trial *trial, int calls, double *milliseconds) {
    double start = clp_now_ms();
    for (int i = 0; i < calls; i++)
        CLP_TRY(stage->subject->run(stage->runtime, stage->subject->call, trial, &stage->launch));
    CLP_TRY(CLP_CL(clFinish, stage->launch.queue));
    *milliseconds = (clp_now_ms() - start) / calls;
    return CLPOOL_OK;
}
