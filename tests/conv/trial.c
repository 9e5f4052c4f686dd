#include "conv/trial.h"

#include "reference/conv.h"
#include "support/fence.h"
#include "support/random.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *const conv_operation_names[OPERATION_COUNT] = {
    "conv", "conv_input_backward", "conv_weights_backward", "conv_bias_backward",
    "conv_weights_double_backward"};

#define BIT(role) (1u << (role))

static const struct {
    unsigned inputs, outputs;
} signatures[OPERATION_COUNT] = {
    [FORWARD] = {BIT(X) | BIT(W) | BIT(BIAS), BIT(Y)},
    [INPUT_BACKWARD] = {BIT(Y) | BIT(W) | BIT(BIAS), BIT(X)},
    [WEIGHTS_BACKWARD] = {BIT(X) | BIT(Y), BIT(W)},
    [BIAS_BACKWARD] = {BIT(Y), BIT(BIAS)},
    [DOUBLE_BACKWARD] = {BIT(X) | BIT(Y) | BIT(W), BIT(GGY) | BIT(GX)},
};

typedef struct buffer {
    ref_tensor sent, received;
    size_t bytes;
    fence host_memory;
} buffer;

typedef struct session {
    clpool_runtime *runtime;
    const conv_trial *trial;
    conv_layer layer;
    int64_t output_size[3];
    unsigned outputs;
    buffer buffers[ROLE_COUNT];
    char label[256];
} session;

static int64_t ceiling(int64_t a, int64_t b) {
    return a > 0 ? (a + b - 1) / b : a / b;
}

/* Works the geometry out without the library. */
static void place_axis(session *s, int i) {
    const clpool_window *window = &s->trial->window;
    int64_t stride = s->layer.stride[i] = window->stride[i] ? window->stride[i] : 1;
    int64_t dilation = s->layer.dilation[i] = window->dilation[i] ? window->dilation[i] : 1;
    int64_t size = s->trial->size[i], extent = (s->trial->taps[i] - 1) * dilation + 1;
    int64_t slack = size + window->pad_low[i] + window->pad_high[i] - extent;
    s->layer.pad_low[i] = window->pad_low[i];
    s->output_size[i] =
        (window->rounding == CLPOOL_ROUND_UP ? ceiling(slack, stride) : slack / stride) + 1;
    if (window->padding >= CLPOOL_PAD_SAME) {
        s->output_size[i] = ceiling(size, stride);
        int64_t total = (s->output_size[i] - 1) * stride + extent - size;
        total = total > 0 ? total : 0;
        s->layer.pad_low[i] = window->padding == CLPOOL_PAD_SAME ? total / 2 : total - total / 2;
    }
}

static clpool_tensor shape_for(const session *s, conv_role role) {
    const conv_trial *t = s->trial;
    int64_t inputs = t->groups * t->inputs, outputs = t->groups * t->outputs;
    if (role == BIAS)
        return (clpool_tensor){.dtype = t->bias_dtype,
                               .rank = 1,
                               .shape = {t->operation == INPUT_BACKWARD ? inputs : outputs}};
    if (role == W)
        return (clpool_tensor){.dtype = t->weights_dtype,
                               .rank = t->window.rank + 2,
                               .shape = {outputs, t->inputs, t->taps[0], t->taps[1], t->taps[2]}};
    bool full = role == X || role == GX || (role == RESIDUAL && t->operation == INPUT_BACKWARD);
    clpool_tensor view = {.dtype = t->dtype, .rank = !t->no_batch_axis, .shape = {t->batch}};
    view.shape[view.rank++] = full ? inputs : outputs;
    for (int i = 0; i < t->window.rank; i++)
        view.shape[view.rank++] = full ? t->size[i] : s->output_size[i];
    return view;
}

/* An input's guards would spoil any sum, and an output's change if added to. */
static void open_buffer(session *s, conv_role role) {
    const conv_trial *t = s->trial;
    bool is_output = s->outputs & BIT(role);
    arrangement how = t->arrangements[role];
    how.broadcast = is_output ? 0 : how.broadcast;
    clpool_tensor view = shape_for(s, role);
    int64_t elements = arrange(&how, view.rank == t->window.rank + 2, &view);
    buffer *b = &s->buffers[role];
    b->bytes = (size_t)elements * ref_dtype_size(view.dtype);
    if (how.unguarded)
        b->host_memory = raise_fence(b->bytes, t->seed % 3 != 0);
    view.buffer = clCreateBuffer(clpool_runtime_context(s->runtime),
                                 how.unguarded ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, b->bytes,
                                 b->host_memory.inside, NULL);
    b->sent = (ref_tensor){view, malloc(b->bytes)};
    b->received = (ref_tensor){view, malloc(b->bytes)};
    ck_assert(view.buffer && b->sent.data && b->received.data);
    memset(b->sent.data, is_output ? 0x3d : 0xff, b->bytes);
    random_source source = random_from(t->seed, 100 + role);
    for (int64_t i = 0, count = ref_element_count(&view); i < count; i++) {
        double value =
            t->reals ? random_real(&source, -1, 1) : (double)random_between(&source, -3, 3);
        ref_set(&b->sent, i, ref_real(is_output && !t->accumulate && !t->in_place ? NAN : value));
    }
}

static void close_buffer(buffer *b) {
    if (b->sent.view.buffer)
        clReleaseMemObject(b->sent.view.buffer);
    lower_fence(&b->host_memory);
    free(b->sent.data);
    free(b->received.data);
}

static clpool_status invoke_with(const session *s, clpool_packed_weights *packed) {
    const conv_trial *t = s->trial;
    const clpool_window *window = &t->window;
    const clpool_tensor *v[ROLE_COUNT];
    for (int role = 0; role < ROLE_COUNT; role++)
        v[role] = s->buffers[role].bytes ? &s->buffers[role].sent.view : NULL;
    clpool_epilogue epilogue = s->layer.epilogue;
    epilogue.residual = t->has_residual ? &s->layer.residual.view : NULL;
    clpool_launch launch = {.variant = t->variant,
                            .accumulate = t->accumulate,
                            .packed_weights = packed,
                            .epilogue =
                                t->seed % 2 || t->activation || t->has_residual ? &epilogue : NULL};
    int64_t groups = t->groups == 1 ? (int64_t)(t->seed % 2) : t->groups;
    switch (t->operation) {
    case FORWARD:
        return clpool_conv(s->runtime, window, groups, v[X], v[W], v[BIAS], v[Y], &launch);
    case INPUT_BACKWARD:
        return clpool_conv_input_backward(s->runtime, window, groups, v[Y], v[W], v[BIAS], v[X],
                                          &launch);
    case WEIGHTS_BACKWARD:
        return clpool_conv_weights_backward(s->runtime, window, groups, v[X], v[Y], v[W], &launch);
    case BIAS_BACKWARD:
        return clpool_conv_bias_backward(s->runtime, window, v[Y], v[BIAS], &launch);
    default:
        return clpool_conv_weights_double_backward(s->runtime, window, groups, v[X], v[Y], v[W],
                                                   v[GGY], v[GX], &launch);
    }
}

static clpool_status invoke(const session *s) {
    clpool_packed_weights packed = {0};
    clpool_status status = invoke_with(s, s->trial->seed % 7 > 4 ? &packed : NULL);
    clpool_release_packed_weights(&packed);
    return status;
}

static void run(session *s) {
    cl_command_queue queue = clpool_runtime_queue(s->runtime);
    cl_int errors = CL_SUCCESS;
    for (buffer *b = s->buffers; b < s->buffers + ROLE_COUNT; b++)
        if (b->bytes)
            errors |= clEnqueueWriteBuffer(queue, b->sent.view.buffer, CL_FALSE, 0, b->bytes,
                                           b->sent.data, 0, NULL, NULL);
    clpool_status status = invoke(s);
    for (buffer *b = s->buffers; b < s->buffers + ROLE_COUNT; b++)
        if (b->bytes)
            errors |= clEnqueueReadBuffer(queue, b->sent.view.buffer, CL_FALSE, 0, b->bytes,
                                          b->received.data, 0, NULL, NULL);
    ck_assert_int_eq(errors | clFinish(queue), CL_SUCCESS);
    ck_assert_msg(status == CLPOOL_OK, "%s: %s", s->label, clpool_last_error());
}

/* The manual's bound, for factors of at most 1. Small integers still give exact sums. */
static double winograd_error(const conv_trial *t, conv_role role) {
    if (!t->reals || !t->variant || strcmp(t->variant, "cpu_winograd") != 0)
        return 0;
    double squares = (double)((role == Y || role == GGY ? t->inputs : t->outputs) *
                              (t->window.rank == 3 ? t->taps[0] : 1));
    return 16 * (squares + 12) * FLT_EPSILON * 9 * squares;
}

static void check_values(const session *s, conv_role role) {
    static const conv_result results[ROLE_COUNT] = {CONV_GX, CONV_Y, CONV_GW,
                                                    CONV_GB, CONV_Y, CONV_GX};
    const conv_trial *t = s->trial;
    const buffer *b = &s->buffers[role];
    int64_t count = ref_element_count(&b->sent.view);
    for (int64_t i = 0; i < count; i += t->stride ? t->stride : 1) {
        conv_expectation expected = conv_expect(
            &s->layer, results[role], i, t->accumulate ? ref_get(&b->sent, i).real : 0, !t->reals);
        expected.tolerance += winograd_error(t, role);
        double found = ref_get(&b->received, i).real;
        if (!conv_meets(expected, found))
            ck_abort_msg("%s: element %" PRId64 " is %.17g, not %.17g", s->label, i, found,
                         expected.value);
    }
}

/* Spoils what was received. */
static void check_untouched(const session *s, conv_role role) {
    const buffer *b = &s->buffers[role];
    size_t size = ref_dtype_size(b->sent.view.dtype);
    int64_t count = s->outputs & BIT(role) ? ref_element_count(&b->sent.view) : 0;
    for (int64_t i = 0; i < count; i++) {
        size_t at = (size_t)ref_position(&b->sent.view, i) * size;
        memcpy((char *)b->received.data + at, (char *)b->sent.data + at, size);
    }
    if (b->bytes && memcmp(b->sent.data, b->received.data, b->bytes) != 0)
        ck_abort_msg("%s: tensor %d changed outside the results", s->label, role);
}

static void check_repeats(session *s) {
    void *first[ROLE_COUNT];
    for (int role = 0; role < ROLE_COUNT; role++) {
        first[role] = s->buffers[role].received.data;
        s->buffers[role].received.data = malloc(s->buffers[role].bytes + 1);
    }
    run(s);
    bool same = true;
    for (int role = 0; role < ROLE_COUNT; role++) {
        const buffer *b = &s->buffers[role];
        same &= !first[role] || memcmp(first[role], b->received.data, b->bytes) == 0;
        free(first[role]);
    }
    ck_assert_msg(same, "%s: a second run gave other bits", s->label);
}

static bool needs_missing_float64(const session *s) {
    bool needed = false;
    for (const buffer *b = s->buffers; b < s->buffers + ROLE_COUNT; b++)
        needed |= b->bytes && b->sent.view.dtype == CLPOOL_FLOAT64;
    return needed && !clpool_runtime_device(s->runtime)->has_float64;
}

static void check_results(session *s) {
    run(s);
    if (s->trial->reals)
        check_repeats(s);
    for (conv_role role = 0; role < ROLE_COUNT; role++) {
        if (s->outputs & BIT(role))
            check_values(s, role);
        check_untouched(s, role);
    }
}

void check_trial(clpool_runtime *runtime, const conv_trial *trial) {
    session s = {
        .runtime = runtime,
        .trial = trial,
        .layer = {trial->window.rank, trial->groups,
                  .epilogue = {trial->activation, .alpha = -1.5, .beta = 6}},
        .outputs = signatures[trial->operation].outputs & ~trial->left_out,
    };
    snprintf(s.label, sizeof s.label, "%s [%s], seed %" PRIu64,
             conv_operation_names[trial->operation], trial->variant ? trial->variant : "default",
             trial->seed);
    if (getenv("CLPOOL_TEST_TRACE"))
        fprintf(stderr, "%s\n", s.label);
    for (int i = 0; i < trial->window.rank; i++)
        place_axis(&s, i);
    for (conv_role role = 0; role < ROLE_COUNT; role++)
        if ((s.outputs | (signatures[trial->operation].inputs & ~trial->left_out)) & BIT(role))
            open_buffer(&s, role);
    if (trial->has_residual && !trial->in_place)
        open_buffer(&s, RESIDUAL);
    s.layer.residual = s.buffers[!trial->in_place              ? RESIDUAL
                                 : trial->operation == FORWARD ? Y
                                                               : X]
                           .sent;
    s.layer.x = s.buffers[X].sent;
    s.layer.y = s.buffers[Y].sent;
    s.layer.w = s.buffers[W].sent;
    s.layer.bias = s.buffers[BIAS].sent;

    if (needs_missing_float64(&s))
        ck_assert_refused(invoke(&s), CLPOOL_UNSUPPORTED, "float64");
    else
        check_results(&s);
    for (conv_role role = 0; role < ROLE_COUNT; role++)
        close_buffer(&s.buffers[role]);
}
