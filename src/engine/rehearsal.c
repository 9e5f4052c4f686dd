#include "engine/rehearsal.h"

#include <clpool/memory.h>
#include <stdlib.h>

#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/tensor.h"
#include "platform/clock.h"
#include "runtime/driver.h"
#include "runtime/state.h"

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

/* A loop over the sample's tensors that are among `args`. */
#define EACH_TENSOR(r, i, args)                                                                    \
    for (size_t i = 0; (i) < clp_tensor_count(&(r)->sample->call); (i)++)                          \
        if (clp_is_among(&(r)->sample->call, i, args))

static unsigned outputs_of(const clp_rehearsal *r) {
    return r->sample->call.op->outputs;
}

clpool_status clp_open_rehearsal(clp_rehearsal *r, clpool_runtime *runtime, clp_sample *sample,
                                 bool accumulate, bool own_inputs) {
    *r =
        (clp_rehearsal){.runtime = runtime, .sample = sample, .launch = {.accumulate = accumulate}};
    r->owned = outputs_of(r) | (own_inputs ? sample->call.op->inputs : 0);
    EACH_TENSOR (r, i, r->owned)
        sample->tensors[i].buffer = NULL;
    EACH_TENSOR (r, i, r->owned)
        CLP_TRY(clpool_allocate(runtime, &sample->tensors[i]));
    EACH_TENSOR (r, i, outputs_of(r))
        r->bytes += room_for(&sample->tensors[i]);
    cl_int code;
    r->launch.queue =
        clCreateCommandQueue(runtime->context, runtime->device.id,
                             clp_is_profiling(runtime) ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    return clp_driver_status("clCreateCommandQueue", code);
}

void clp_close_rehearsal(clp_rehearsal *r) {
    if (!r->sample)
        return;
    if (r->launch.queue) {
        clFinish(r->launch.queue);
        clReleaseCommandQueue(r->launch.queue);
    }
    EACH_TENSOR (r, i, r->owned)
        clpool_release(&r->sample->tensors[i]);
    free(r->answer);
    free(r->fetched);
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

static clpool_status run(clp_rehearsal *r, clp_schedule *schedule) {
    return clp_run_schedules(r->runtime, &r->sample->call, schedule, 1, &r->launch);
}

static clpool_status run_and_compare(clp_rehearsal *r, clp_schedule *schedule,
                                     unsigned char added_to, bool *agrees) {
    const clpool_tensor *tensors = r->sample->tensors;
    const unsigned char filler = r->launch.accumulate ? added_to : UNWRITTEN;
    unsigned char **host = r->answer ? &r->fetched : &r->answer;
    if (!*host && !(*host = calloc(r->bytes + 1, 1)))
        return CLP_OUT_OF_HOST_MEMORY();
    EACH_TENSOR (r, i, outputs_of(r))
        if (tensors[i].buffer)
            CLP_TRY(CLP_CL(clEnqueueFillBuffer, r->launch.queue, tensors[i].buffer, &filler, 1, 0,
                           bytes_of(&tensors[i]), 0, NULL, NULL));
    CLP_TRY(run(r, schedule));
    const clp_call *call = &r->sample->call;
    bool exact = call->op->exact && !r->launch.accumulate && !call->epilogue.activation;
    size_t at = 0;
    *agrees = true;
    EACH_TENSOR (r, i, outputs_of(r)) {
        if (tensors[i].buffer)
            CLP_TRY(CLP_CL(clEnqueueReadBuffer, r->launch.queue, tensors[i].buffer, CL_TRUE, 0,
                           bytes_of(&tensors[i]), *host + at, 0, NULL, NULL));
        *agrees = *agrees && agree(&tensors[i], exact, r->answer + at, *host + at);
        at += room_for(&tensors[i]);
    }
    return CLPOOL_OK;
}

clpool_status clp_verify(clp_rehearsal *r, clp_schedule *schedule, bool *agrees) {
    return run_and_compare(r, schedule, ADDED_TO, agrees);
}

static clpool_status encode_known(const clp_call *call, size_t number, unsigned char *bytes) {
    const clp_family *family = call->op->family;
    const clpool_tensor *output = clp_tensor_at(call, number);
    int64_t count = clpool_tensor_elements(output);
    double *known = calloc((size_t)count + 1, sizeof *known);
    if (!known)
        return CLP_OUT_OF_HOST_MEMORY();
    clpool_status status = family->answer ? family->answer(call, number, known) : CLPOOL_OK;
    for (int64_t e = 0; e < count; e++) {
        if (!family->answer)
            known[e] = family->known(call, number, e);
        if (clp_is_among(call, number, call->op->activated))
            known[e] = clp_activate(&call->epilogue, known[e]);
    }
    clp_encode(output->dtype, known, count, bytes);
    free(known);
    return status;
}

clpool_status clp_verify_known(clp_rehearsal *r, clp_schedule *schedule, bool *agrees) {
    unsigned char *next = r->answer = calloc(r->bytes + 1, 1);
    if (!next)
        return CLP_OUT_OF_HOST_MEMORY();
    EACH_TENSOR (r, i, outputs_of(r)) {
        CLP_TRY(encode_known(&r->sample->call, i, next));
        next += room_for(&r->sample->tensors[i]);
    }
    return run_and_compare(r, schedule, 0, agrees);
}

clpool_status clp_time(clp_rehearsal *r, clp_schedule *schedule, int runs, double *milliseconds) {
    double start = clp_now_ms();
    for (int i = 0; i < runs; i++)
        CLP_TRY(run(r, schedule));
    CLP_TRY(CLP_CL(clFinish, r->launch.queue));
    *milliseconds = (clp_now_ms() - start) / runs;
    return CLPOOL_OK;
}
