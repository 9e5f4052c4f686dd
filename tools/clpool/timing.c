#include "timing.h"

#include "platform/clock.h"
#include "transcript.h"
#include "trial.h"

#include <math.h>
#include <string.h>

enum {
    COPIED_BYTES = 96 << 20, /* about what each layer reads */
    CALLS_PER_ROUND = 3,
    MOST_ROUNDS = 7,
    ENOUGH_MS = 500,
    VERIFIED_TERMS = 1 << 20,
};

/* Rows of the benchmark. */
static const struct {
    const char *name, *operation;
} layers[] = {
    {"segnet-pool", "max_pool"},
    {"densenet-avg", "avg_pool_backward"},
    {"resnet-bn-56", "batch_norm"},
    {"conv-stem", "conv"},
};

typedef bool enqueuer(const void *work);

/* The best round's time for one call. The first call, which compiles, is left out. */
static bool measure(clpool_runtime *runtime, enqueuer *enqueue, const void *work, double *best_ms) {
    bool ok = enqueue(work) && succeeded(clpool_finish(runtime));
    double end = clp_now_ms() + ENOUGH_MS;
    *best_ms = INFINITY;
    for (int round = 0; ok && round < MOST_ROUNDS && clp_now_ms() < end; round++) {
        double start = clp_now_ms();
        for (int call = 0; ok && call < CALLS_PER_ROUND; call++)
            ok = enqueue(work);
        ok = ok && succeeded(clpool_finish(runtime));
        *best_ms = fmin(*best_ms, (clp_now_ms() - start) / CALLS_PER_ROUND);
    }
    return ok;
}

typedef struct copy {
    clpool_runtime *runtime;
    clpool_tensor from, to;
} copy;

static bool copy_by_driver(const void *work) {
    const copy *c = work;
    cl_int code = clEnqueueCopyBuffer(clpool_runtime_queue(c->runtime), c->from.buffer,
                                      c->to.buffer, 0, 0, COPIED_BYTES, 0, NULL, NULL);
    return code == CL_SUCCESS || FAIL("clEnqueueCopyBuffer failed with OpenCL error %d", (int)code);
}

static bool copy_by_kernel(const void *work) {
    const copy *c = work;
    return succeeded(clpool_elementwise(c->runtime, CLPOOL_FN_COPY,
                                        &(clpool_operand){.tensor = &c->from}, 1, &c->to, NULL));
}

/* The faster way, since a CPU's driver copies on one thread. Bytes read and written both count. */
static bool measure_copy_rate(clpool_runtime *runtime, double *gigabytes_per_second) {
    clpool_tensor floats = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 1,
                                               &(int64_t){COPIED_BYTES / sizeof(float)});
    copy c = {runtime, floats, floats};
    double by_driver, by_kernel;
    bool ok = succeeded(clpool_allocate(runtime, &c.from)) &&
              succeeded(clpool_allocate(runtime, &c.to)) &&
              /* Memory that was never written may all be one page. */
              succeeded(clpool_elementwise(runtime, CLPOOL_FN_COPY, &(clpool_operand){.number = 1},
                                           1, &c.from, NULL)) &&
              measure(runtime, copy_by_driver, &c, &by_driver) &&
              measure(runtime, copy_by_kernel, &c, &by_kernel);
    clpool_release(&c.from);
    clpool_release(&c.to);
    if (!ok)
        return false;
    *gigabytes_per_second = 2e-6 * COPIED_BYTES / fmin(by_driver, by_kernel);
    say("copy rate  %.1f GB/s (the driver's copy %.3f ms, clpool's %.3f ms)\n",
        *gigabytes_per_second, by_driver, by_kernel);
    return true;
}

static bool call_layer(const void *work) {
    const trial *t = work;
    return succeeded(invoke_call(t->runtime, &t->call, &(clpool_launch){0}));
}

static bool time_layer(clpool_runtime *runtime, const layer_case *row, const char *operation,
                       double copy_rate) {
    case_layer layer;
    if (!describe_layer(row, &layer))
        return FAIL("%s", layer.error);
    trial t = {0};
    double ms;
    bool ok = (open_trial(&t, runtime, &layer, find_step(layer.family, layer.kind, operation),
                          NOISE, NULL, NULL) ||
               FAIL("%s", t.error)) &&
              measure(runtime, call_layer, &t, &ms) &&
              ((map_trial(&t) && verify_trial(&t, VERIFIED_TERMS)) || FAIL("%s", t.error));
    if (ok) {
        call_cost cost = cost_of(&t.call);
        double rate = 1e-6 * (double)(cost.bytes_read + cost.bytes_written) / ms;
        say("%-18s %-14s %9.3f ms  ", operation, SIZES(row->shape, 4), ms);
        if (cost.flops > 0)
            say("%.1f GFLOP/s\n", 1e-6 * cost.flops / ms);
        else
            say("%.1f GB/s, %.0f%% of the copy rate\n", rate, 100 * rate / copy_rate);
    }
    close_trial(&t);
    return ok;
}

static bool say_failure(const char *timed) {
    say("%-18s FAILED: %s\n", timed, failure_text());
    return false;
}

/* What fails is said, and the rest is still timed. */
bool say_timings(clpool_runtime *runtime) {
    double copy_rate = NAN;
    say("\n");
    bool ok = measure_copy_rate(runtime, &copy_rate) || say_failure("copy rate");
    const layer_case *row;
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        for (size_t j = 0; (row = case_at(FOR_BENCHMARK, j)); j++)
            if (strcmp(row->name, layers[i].name) == 0)
                ok &= time_layer(runtime, row, layers[i].operation, copy_rate) ||
                      say_failure(layers[i].operation);
    return ok || FAIL("a timing failed");
}
