#include "checker.h"

#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 8,
    SIDE = 256,
    PLANE = BATCH * SIDE * SIDE,
    ELEMENTS = 3 * PLANE,
    ROUNDS = 3,
    SAMPLED = 40, /* elements that the one-at-a-time methods are timed on */
};

static const clpool_partition keep_two = {
    .axis = 1, .count = 3, .dropped = (const bool[]){false, true, false}};

static clpool_status split(const clpool_layer_call *call) {
    clpool_tensor parts[] = {call->y[0], call->y[0], call->y[1]};
    return clpool_split(call->runtime, &keep_two, call->x, parts, NULL);
}

static clpool_status split_backward(const clpool_layer_call *call) {
    clpool_tensor parts[] = {call->gy[0], call->gy[0], call->gy[1]};
    return clpool_split_backward(call->runtime, &keep_two, parts, call->gx, NULL);
}

static clpool_tensor picture(int64_t channels) {
    return clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4,
                               (int64_t[]){BATCH, channels, SIDE, SIDE});
}

typedef struct cost {
    double ms, calls;
} cost;

static cost time_checker(clpool_runtime *runtime, clpool_check_options options) {
    clpool_layer_tensor x = {.description = picture(3)};
    clpool_layer_tensor y[] = {{.description = picture(1)}, {.description = picture(1)}};
    clpool_layer layer = {.inputs = &x,
                          .input_count = 1,
                          .outputs = y,
                          .output_count = 2,
                          .forward = split,
                          .backward = split_backward};
    clpool_check_report report;
    double start = now_ms();
    must(clpool_check_layer(runtime, &layer, &options, &report));
    cost spent = {now_ms() - start, (double)report.calls};
    if (!report.passed || report.results[CLPOOL_CHECK_GRADIENT].verdict != CLPOOL_VERDICT_PASSED)
        die("the split did not pass the checker; run 'clpool check --filter split'");
    return spent;
}

/* The least that the textbook method can cost for an element: move it each way, run forward and
 * read the outputs. Comparing them is left out. */
static double time_textbook_element(clpool_runtime *runtime) {
    clpool_tensor x = picture(3), y[] = {picture(1), picture(1)};
    float *host = must_allocate(ELEMENTS * sizeof *host);
    must(clpool_allocate(runtime, &x));
    must(clpool_allocate(runtime, &y[0]));
    must(clpool_allocate(runtime, &y[1]));
    must(clpool_upload(runtime, &x, host, NULL));
    double start = 0;
    for (int run = -1; run < 2 * SAMPLED; run++) {
        if (run == 0) /* after one that touches every page */
            start = now_ms();
        clpool_tensor element = {.buffer = x.buffer, .offset = run / 2 * (ELEMENTS / SAMPLED)};
        must(clpool_upload(runtime, &element, &(float){run % 2 ? 0.01F : -0.01F}, NULL));
        must(split(&(clpool_layer_call){.runtime = runtime, .x = &x, .y = y}));
        must(clpool_download(runtime, &y[0], host, NULL));
        must(clpool_download(runtime, &y[1], host + PLANE, NULL));
    }
    double ms = (now_ms() - start) / SAMPLED;
    free(host);
    clpool_release(&x);
    clpool_release(&y[0]);
    clpool_release(&y[1]);
    return ms;
}

static int by_time(const void *a, const void *b) {
    double difference = ((const cost *)a)->ms - ((const cost *)b)->ms;
    return (difference > 0) - (difference < 0);
}

static void print_extrapolated(const char *method, cost element) {
    printf("%-26s %10.0f %10.0f  extrapolated from %d elements at %.2f ms each\n", method,
           element.calls * ELEMENTS, element.ms * ELEMENTS / 1e3, SAMPLED, element.ms);
}

int bench_checker(int argc, char **argv) {
    if (argc > 1)
        die("unexpected argument \"%s\"; CLPOOL_DEVICE picks the device", argv[1]);
    clpool_runtime *runtime;
    must(clpool_runtime_create(&(clpool_options){.no_tuning_file = true}, &runtime));
    const clpool_device *device = clpool_runtime_device(runtime);
    printf("%s, %d compute units, %s %s\nfloat32 %dx3x%dx%d, split keeping channels 0 and 2\n",
           device->name, device->compute_units, device->platform, device->driver_version, BATCH,
           SIDE, SIDE);
    printf("%-26s %10s %10s\n", "method", "calls", "seconds");

    cost first = time_checker(runtime, (clpool_check_options){0}), rounds[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        rounds[i] = time_checker(runtime, (clpool_check_options){0});
    qsort(rounds, ROUNDS, sizeof *rounds, by_time);
    cost usual = rounds[ROUNDS / 2];
    printf("%-26s %10.0f %10.2f  with loading or compiling its programs\n", "checker, first run",
           first.calls, first.ms / 1e3);
    printf("%-26s %10.0f %10.2f  median of %d\n", "checker", usual.calls, usual.ms / 1e3, ROUNDS);
    fflush(stdout);

    cost sampled = time_checker(
        runtime, (clpool_check_options){.exhaustive = true, .exhaustive_limit = SAMPLED});
    print_extrapolated("checker, exhaustive mode", (cost){(sampled.ms - usual.ms) / SAMPLED,
                                                          (sampled.calls - usual.calls) / SAMPLED});
    print_extrapolated("two forwards per element", (cost){time_textbook_element(runtime), 2});
    clpool_runtime_destroy(runtime);
    return EXIT_SUCCESS;
}
