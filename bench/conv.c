/* Convolution rows. `extra` is "out=CHANNELS", and perhaps ",groups=GROUPS". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "tensors.h"

enum {
    PASSES = CONV_GW + 1,
    VERIFIED_TERMS = 1 << 22 /* bounds the reference's time */
};

typedef struct state {
    clpool_runtime *runtime;
    const workload *row;
    conv_layer inputs;
    conv_layer passes[PASSES]; /* the inputs, with a result of its own in one place */
    double terms;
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
    must_suit(row, clpool_describe_convolved(window, layer.groups, &layer.x.view, &layer.w.view,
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
    *s = (state){runtime, row, .inputs = describe_layer(runtime, row, how)};
    const clpool_tensor *w = &s->inputs.w.view;
    s->terms = (double)clpool_tensor_elements(&s->inputs.y.view) *
               (double)clpool_tensor_elements(w) / (double)w->shape[0];
    int64_t bytes = 0;
    for (int which = 0; which < PASSES; which++) {
        ref_tensor *input = result_of(&s->inputs, which);
        *input = open_tensor(runtime, input->view, row->offset);
        fill_with_noise(runtime, input, which);
        bytes += payload_of(&input->view);
    }
    job work = {.state = s};
    for (int which = 0; which < PASSES; which++) {
        s->passes[which] = s->inputs;
        ref_tensor *result = result_of(&s->passes[which], which);
        *result = open_tensor(runtime, result->view, row->offset);
        int64_t written = payload_of(&result->view);
        work.passes[which] = (pass){names[which], bytes - written, written, .flops = 2 * s->terms,
                                    .is_depthwise = s->inputs.groups == row->channels};
    }
    return work;
}

static clpool_status launch(void *opaque, const attempt *call, clpool_runtime *runtime) {
    const state *s = opaque;
    const clpool_launch forced = {.variant = call->variant};
    int which = call->pass;
    const conv_layer *layer = &s->passes[which];
    const clpool_window *window = &s->row->window;
    const clpool_tensor *x = &layer->x.view, *y = &layer->y.view, *w = &layer->w.view;
    if (which == CONV_Y)
        return clpool_conv(runtime, window, layer->groups, x, w, NULL, y, &forced);
    if (which == CONV_GX)
        return clpool_conv_input_backward(runtime, window, layer->groups, y, w, NULL, x, &forced);
    return clpool_conv_weights_backward(runtime, window, layer->groups, x, y, w, &forced);
}

/* Checks elements scattered over the result, from the last one. */
static void check_result(const state *s, const conv_layer *layer, int which, const char *maker) {
    const ref_tensor *result = conv_output(layer, (conv_result)which);
    int64_t count = ref_element_count(&result->view), element = count - 1;
    for (int64_t i = 0; i < 16 + (int64_t)(VERIFIED_TERMS * (double)count / s->terms); i++) {
        conv_expectation expected = conv_expect(layer, (conv_result)which, element, 0, false);
        double found = ref_get(result, element).real;
        if (!conv_meets(expected, found))
            die("%s: %s gives %g for element %" PRId64 " of pass %d, not %g", s->row->name, maker,
                found, element, which, expected.value);
        element = (element + 2654435761) % count;
    }
}

static void for_each_tensor(const state *s, conv_layer *layer,
                            void (*act)(clpool_runtime *, ref_tensor *)) {
    for (int which = 0; which < PASSES; which++)
        act(s->runtime, result_of(layer, which));
}

static onednn *prepare(void *opaque, int which, bool with_peer) {
    state *s = opaque;
    if (!with_peer)
        return NULL;
    conv_layer *layer = &s->passes[which];
    for_each_tensor(s, layer, map_tensor);
    onednn *peer = open_onednn_conv(layer, s->row->window.pad_high, (conv_result)which);
    if (peer) {
        conv_layer theirs = *layer;
        result_of(&theirs, which)->data = onednn_result(peer);
        check_result(s, &theirs, which, "oneDNN");
    }
    for_each_tensor(s, layer, unmap_tensor);
    return peer;
}

static void clear(void *opaque, const attempt *call) {
    state *s = opaque;
    poison(s->runtime, result_of(&s->passes[call->pass], call->pass));
}

static void check(void *opaque, const attempt *call, const onednn *peer) {
    (void)peer; /* it sums in another order, and has met the reference already */
    state *s = opaque;
    conv_layer *layer = &s->passes[call->pass];
    for_each_tensor(s, layer, map_tensor);
    check_written(s->row->name, result_of(layer, call->pass));
    check_result(s, layer, call->pass, "clpool");
    for_each_tensor(s, layer, unmap_tensor);
}

static void close_job(void *opaque) {
    state *s = opaque;
    for (int which = 0; which < PASSES; which++) {
        clpool_release(&result_of(&s->inputs, which)->view);
        clpool_release(&result_of(&s->passes[which], which)->view);
    }
    free(s);
}

const family conv_family = {takes, open_job, prepare, clear, launch, check, close_job};
