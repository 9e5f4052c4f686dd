#if BENCH_HAS_ONEDNN
#include "primitive.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRIAL_ROUNDS = 5,
    TRIAL_MS = 150,
    CLEAR_LEAD = 2, /* ends a trial early */
    PAGE = 4096
};

typedef struct held_operand {
    void *buffer;
    dnnl_memory_t given, preferred; /* the second is NULL without a reorder */
    dnnl_primitive_t reorder;
} held_operand;

struct onednn {
    dnnl_stream_t stream;
    dnnl_primitive_t primitive;
    dnnl_memory_t scratch, workspace;
    held_operand operands[ONEDNN_MOST_OPERANDS];
    dnnl_exec_arg_t arguments[ONEDNN_MOST_OPERANDS + 2];
    int operand_count, argument_count;
};

void must_dnnl(dnnl_status_t status, const char *call) {
    if (status != dnnl_success)
        die("%s failed with status %d", call, (int)status);
}

bool is_planned(dnnl_status_t status, const char *call) {
    if (status != dnnl_unimplemented)
        must_dnnl(status, call);
    return status == dnnl_success;
}

bool has_instructions(dnnl_cpu_isa_t set) {
    return (dnnl_get_effective_cpu_isa() & set) == set;
}

dnnl_engine_t shared_engine(void) {
    static dnnl_engine_t engine;
    if (!engine)
        MUST(dnnl_engine_create, &engine, dnnl_cpu, 0);
    return engine;
}

const_dnnl_primitive_attr_t shared_settings(void) {
    static dnnl_primitive_attr_t settings;
    if (!settings) {
        MUST(dnnl_primitive_attr_create, &settings);
        MUST(dnnl_primitive_attr_set_scratchpad_mode, settings, dnnl_scratchpad_mode_user);
    }
    return settings;
}

const char *onednn_version(void) {
    static char text[48];
    const dnnl_version_t *version = dnnl_version();
    snprintf(text, sizeof text, "%d.%d.%d", version->major, version->minor, version->patch);
    return text;
}

dnnl_memory_desc_t describe(const clpool_tensor *view, int64_t groups, dnnl_format_tag_t tag) {
    static const dnnl_data_type_t types[] = {dnnl_f32, dnnl_f64, dnnl_f16, dnnl_bf16, dnnl_u8};
    int first = groups > 1;
    dnnl_dims_t shape = {groups},
                strides = {first ? view->strides[0] * view->shape[0] / groups : 0};
    for (int i = 0; i < view->rank; i++) {
        shape[first + i] = view->shape[i] / (first && i == 0 ? groups : 1);
        strides[first + i] = view->strides[i];
    }
    dnnl_memory_desc_t description;
    if (tag == dnnl_format_tag_undef)
        MUST(dnnl_memory_desc_create_with_strides, &description, first + view->rank, shape,
             types[view->dtype], strides);
    else
        MUST(dnnl_memory_desc_create_with_tag, &description, first + view->rank, shape,
             types[view->dtype], tag);
    return description;
}

static dnnl_memory_t memory_at(const_dnnl_memory_desc_t description, void *data) {
    dnnl_memory_t memory;
    MUST(dnnl_memory_create, &memory, description, shared_engine(), data);
    return memory;
}

static const_dnnl_memory_desc_t query(const_dnnl_primitive_desc_t planned, int argument) {
    return dnnl_primitive_desc_query_md(planned, dnnl_query_exec_arg_md, argument);
}

static void add_argument(onednn *peer, int argument, dnnl_memory_t memory) {
    peer->arguments[peer->argument_count++] = (dnnl_exec_arg_t){argument, memory};
}

static void add_operand(onednn *peer, const operand *added, const_dnnl_primitive_desc_t planned) {
    bool is_output = peer->operand_count == 0;
    held_operand *held = &peer->operands[peer->operand_count++];
    const clpool_tensor *view = &added->tensor->view;
    size_t bytes = (size_t)clpool_tensor_bytes(view);
    if (posix_memalign(&held->buffer, PAGE, bytes) != 0)
        die("cannot allocate %zu bytes", bytes);
    if (!is_output)
        memcpy(held->buffer, added->tensor->data, bytes);
    dnnl_memory_desc_t given = describe(view, added->groups, dnnl_format_tag_undef);
    const_dnnl_memory_desc_t preferred = query(planned, added->argument);
    held->given = memory_at(given, (char *)held->buffer +
                                       (size_t)view->offset * clpool_dtype_size(view->dtype));
    if (!dnnl_memory_desc_equal(given, preferred)) {
        dnnl_primitive_desc_t reorder;
        MUST(dnnl_reorder_primitive_desc_create, &reorder, is_output ? preferred : given,
             shared_engine(), is_output ? given : preferred, shared_engine(), NULL);
        MUST(dnnl_primitive_create, &held->reorder, reorder);
        dnnl_primitive_desc_destroy(reorder);
        held->preferred = memory_at(preferred, DNNL_MEMORY_ALLOCATE);
    }
    dnnl_memory_desc_destroy(given);
    add_argument(peer, added->argument, held->preferred ? held->preferred : held->given);
}

onednn *open_primitive(dnnl_primitive_desc_t planned, const operand *operands, int count,
                       onednn *forward) {
    onednn *peer = must_allocate(sizeof *peer);
    MUST(dnnl_stream_create, &peer->stream, shared_engine(), dnnl_stream_default_flags);
    MUST(dnnl_primitive_create, &peer->primitive, planned);
    if (forward) {
        peer->workspace = forward->workspace;
        forward->workspace = NULL;
        close_onednn(forward);
    } else {
        peer->workspace = memory_at(query(planned, DNNL_ARG_WORKSPACE), DNNL_MEMORY_ALLOCATE);
    }
    for (int i = 0; i < count; i++)
        add_operand(peer, &operands[i], planned);
    peer->scratch = memory_at(query(planned, DNNL_ARG_SCRATCHPAD), DNNL_MEMORY_ALLOCATE);
    add_argument(peer, DNNL_ARG_SCRATCHPAD, peer->scratch);
    if (dnnl_memory_desc_get_size(query(planned, DNNL_ARG_WORKSPACE)) > 0)
        add_argument(peer, DNNL_ARG_WORKSPACE, peer->workspace);
    dnnl_primitive_desc_destroy(planned);
    run_onednn(peer);
    return peer;
}

static void reorder(const onednn *peer, const held_operand *held, bool back) {
    dnnl_exec_arg_t arguments[] = {{back ? DNNL_ARG_TO : DNNL_ARG_FROM, held->given},
                                   {back ? DNNL_ARG_FROM : DNNL_ARG_TO, held->preferred}};
    if (held->reorder)
        MUST(dnnl_primitive_execute, held->reorder, peer->stream, 2, arguments);
}

void run_onednn(const onednn *peer) {
    for (int i = 1; i < peer->operand_count; i++)
        reorder(peer, &peer->operands[i], false);
    MUST(dnnl_primitive_execute, peer->primitive, peer->stream, peer->argument_count,
         peer->arguments);
    reorder(peer, &peer->operands[0], true);
    MUST(dnnl_stream_wait, peer->stream);
}

void *onednn_result(const onednn *peer) {
    return peer->operands[0].buffer;
}

static double time_once(const onednn *peer) {
    double start = now_ms();
    run_onednn(peer);
    return now_ms() - start;
}

onednn *faster_of(onednn *a, onednn *b) {
    if (!a || !b)
        return a ? a : b;
    double a_ms = INFINITY, b_ms = INFINITY, end = now_ms() + TRIAL_MS;
    for (int round = 0; round < TRIAL_ROUNDS && now_ms() < end; round++) {
        a_ms = fmin(a_ms, time_once(a));
        b_ms = fmin(b_ms, time_once(b));
        if (round > 0 && fmax(a_ms, b_ms) > CLEAR_LEAD * fmin(a_ms, b_ms))
            break;
    }
    bool first_wins = a_ms <= b_ms;
    close_onednn(first_wins ? b : a);
    return first_wins ? a : b;
}

void close_onednn(onednn *peer) {
    if (!peer)
        return;
    for (int i = 0; i < peer->operand_count; i++) {
        dnnl_primitive_destroy(peer->operands[i].reorder);
        dnnl_memory_destroy(peer->operands[i].given);
        dnnl_memory_destroy(peer->operands[i].preferred);
        free(peer->operands[i].buffer);
    }
    dnnl_memory_destroy(peer->scratch);
    dnnl_memory_destroy(peer->workspace);
    dnnl_primitive_destroy(peer->primitive);
    dnnl_stream_destroy(peer->stream);
    free(peer);
}
#endif
