/* Convolution rows. `extra` is "out=CHANNELS", and perhaps ",groups=GROUPS". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "conv_peer.h"
#include "job.h"
#include "mirror.h"

enum {
    PASSES = CONV_GW + 1,
    VERIFIED_TERMS = 1 << 22 /* bounds the reference's time */
};

typedef struct state {
    clpool_runtime *runtime;
    const workload *row;
    clpool_launch launch;
    conv_layer inputs;
    conv_layer passes[PASSES]; /* the inputs, with a result of its own in one place */
    double terms;
    conv_peer *peer;
    bool has_peer;
} state;

static bool takes(const char *op) {
    return strcmp(op, "conv") == 0;
}

/* `usual` is 0 for a setting that must be given. */
static int64_t read_setting(const workload *row, const char *key, int64_t usual) {
    const char *text = strstr(row->extra, key);
    int64_t value = text ? strtoll(text + strlen(key), NULL, 10) : usual;
    if (value < 1)
        die("workload %s: \"%s\" needs %sN, with N above 0", row->name, row->extra, key);
    return value;
}

static ref_tensor *result_of(conv_layer *layer, int which) {
    return which == CONV_Y ? &layer->y : which == CONV_GX ? &layer->x : &layer->w;
}

static conv_layer describe_layer(clpool_runtime *runtime, const workload *row, const setting *how) {
    const clpool_window *window = &row->window;
    conv_layer layer = {window->rank, read_setting(row, "groups=", 1), .stride = {1, 1},
                        .dilation = {1, 1}};
    int64_t shape[] = {read_setting(row, "out=", 0), row->channels / layer.groups, window->size[0],
                       window->size[1], window->size[2]};
    layer.x.view = workload_input(runtime, row, how->dtype, how->layout);
    layer.w.view = clpool_tensor_dense(NULL, how->dtype, how->layout, window->rank + 2, shape);
    must(clpool_describe_convolved(window, layer.groups, &layer.x.view, &layer.w.view,
                                   &layer.y.view));
    for (int i = 0; i < window->rank; i++) {
        layer.stride[2 - window->rank + i] = window->stride[i] ? window->stride[i] : 1;
        layer.pad_low[2 - window->rank + i] = window->pad_low[i];
    }
    return layer;
}

static job open_job(clpool_runtime *runtime, const workload *row, const setting *how) {
    static const char *const names[PASSES] = {"forward", "input", "weights"};
    state *s = must_allocate(sizeof *s);
    *s = (state){
        runtime, row, {.variant = how->variant}, .inputs = describe_layer(runtime, row, how)};
    s->has_peer = BENCH_HAS_ONEDNN && how->dtype == CLPOOL_FLOAT32 &&
                  clpool_runtime_device(runtime)->kind == CLPOOL_DEVICE_CPU;
    const clpool_tensor *w = &s->inputs.w.view;
    s->terms = (double)clpool_tensor_elements(&s->inputs.y.view) *
               (double)clpool_tensor_elements(w) / (double)w->shape[0];
    int64_t bytes = 0;
    for (int which = 0; which < PASSES; which++) {
        ref_tensor *input = result_of(&s->inputs, which);
        *input = open_mirror(runtime, input->view);
        fill_with_noise(runtime, input, (uint64_t)which + 1);
        bytes += clpool_tensor_bytes(&input->view);
    }
    job work = {.state = s};
    for (int which = 0; which < PASSES; which++) {
        s->passes[which] = s->inputs;
        ref_tensor *result = result_of(&s->passes[which], which);
        *result = open_mirror(runtime, result->view);
        int64_t written = clpool_tensor_bytes(&result->view);
        work.passes[which] = (pass){names[which], bytes - written, written, 2 * s->terms,
                                    s->has_peer ? "onednn" : NULL};
    }
    return work;
}

static clpool_status launch_pass(const state *s, int which) {
    const conv_layer *layer = &s->passes[which];
    const clpool_window *window = &s->row->window;
    const clpool_tensor *x = &layer->x.view, *y = &layer->y.view, *w = &layer->w.view;
    if (which == CONV_Y)
        return clpool_conv(s->runtime, window, layer->groups, x, w, NULL, y, &s->launch);
    if (which == CONV_GX)
        return clpool_conv_input_backward(s->runtime, window, layer->groups, y, w, NULL, x,
                                          &s->launch);
    return clpool_conv_weights_backward(s->runtime, window, layer->groups, x, y, w, &s->launch);
}

/* Checks elements scattered over the result, from the last one. */
static void check_result(const state *s, int which, const char *maker) {
    const ref_tensor *result = conv_output(&s->passes[which], (conv_result)which);
    int64_t count = ref_element_count(&result->view), element = count - 1;
    for (int64_t i = 0; i < 16 + (int64_t)(VERIFIED_TERMS * (double)count / s->terms); i++) {
        conv_expectation expected =
            conv_expect(&s->passes[which], (conv_result)which, element, 0, false);
        double found = ref_get(result, element).real;
        if (!conv_meets(expected, found))
            die("%s: %s gives %g for element %" PRId64 " of pass %d, not %g", s->row->name, maker,
                found, element, which, expected.value);
        element = (element + 2654435761) % count;
    }
}

static bool verify(void *opaque, int which) {
    state *s = opaque;
    const ref_tensor *result = result_of(&s->passes[which], which);
    poison(s->runtime, result);
    if (!suits(launch_pass(s, which), &s->launch))
        return false;
    download(s->runtime, result);
    check_result(s, which, "clpool");
#if BENCH_HAS_ONEDNN
    if (s->has_peer) {
        close_conv_peer(s->peer);
        poison(s->runtime, result);
        s->peer = open_conv_peer(&s->passes[which], s->row->window.pad_high, (conv_result)which);
        check_result(s, which, "oneDNN");
    }
#endif
    return true;
}

static void enqueue(void *opaque, int which) {
    must(launch_pass(opaque, which));
}

static void close_job(void *opaque) {
    state *s = opaque;
    for (int which = 0; which < PASSES; which++) {
        close_mirror(result_of(&s->inputs, which));
        close_mirror(result_of(&s->passes[which], which));
    }
#if BENCH_HAS_ONEDNN
    close_conv_peer(s->peer);
#endif
    free(s);
}

#if BENCH_HAS_ONEDNN
static void run_peer(void *opaque, int which) {
    (void)which;
    run_conv_peer(((state *)opaque)->peer);
}
#else
#define run_peer NULL
#endif

const family conv_family = {takes, open_job, verify, enqueue, run_peer, close_job};
