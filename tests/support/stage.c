#include "support/stage.h"

#include "invoke_pooling.h"
#include "support/contents.h"
#include "support/device.h"

#include <stdlib.h>
#include <string.h>

/* The first is an ordinary number in every type, so that adding to a guard changes it. */
enum {
    GUARD_BYTE = 0x3d,
    NAN_BYTE = 0xff
};

static unsigned char *allocate(size_t bytes) {
    unsigned char *memory = malloc(bytes);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

static bool is_output(const stage *staged, ref_role role) {
    return ref_signature_of(staged->call.operation)->outputs & REF_BIT(role);
}

static void stage_tensor(stage *staged, const test_case *test, ref_role role) {
    clpool_tensor view = case_shape(test, role);
    int64_t elements =
        arrange(&test->arrangements[role], !test->no_batch_axis || role == REF_SAMPLES, &view);
    staged->call.tensors[role].view = view;
    if (!is_output(staged, role) && !(ref_signature_of(test->operation)->inputs & REF_BIT(role)))
        return;

    staged_buffer *buffer = &staged->buffers[role];
    buffer->bytes = (size_t)elements * ref_dtype_size(view.dtype);
    buffer->sent = allocate(buffer->bytes);
    buffer->received = allocate(buffer->bytes);
    if (test->arrangements[role].unguarded)
        buffer->host_memory = raise_fence(buffer->bytes, test->seed % 3 != 0);
    void *host = buffer->host_memory.inside;
    buffer->memory = clCreateBuffer(clpool_runtime_context(test_runtime()),
                                    CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0),
                                    buffer->bytes, host, NULL);
    ck_assert_ptr_nonnull(buffer->memory);
    memset(buffer->sent, GUARD_BYTE, buffer->bytes);
    /* An index of 1 names a cell in most formats. */
    ref_value guard = role == REF_INDICES ? ref_integer(1) : ref_highest(view.dtype);
    for (int64_t i = 0; !is_output(staged, role) && i < elements; i++)
        ref_store(view.dtype, buffer->sent, i, guard);

    if (ref_element_count(&view) > 0 || !test->arrangements[role].unguarded)
        staged->call.tensors[role].view.buffer = buffer->memory;
    staged->call.tensors[role].data = buffer->sent;
    if (is_output(staged, role) && test->accumulate)
        staged->call.before[role] = buffer->sent;
}

stage stage_case(const test_case *test) {
    stage staged = {.call = {.operation = test->operation,
                             .window = test->window,
                             .p = test->p,
                             .quantization = test->quantization,
                             .epilogue = {test->activation, .alpha = -0.5, .beta = 2},
                             .converted_format = test->converted_format},
                    .launch = {.variant = test->variant, .accumulate = test->accumulate}};
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        if (case_roles(test) & REF_BIT(role))
            stage_tensor(&staged, test, role);
    fill_tensors(test, &staged.call);
    poison_outputs(&staged, NAN_BYTE);
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        staged.call.tensors[role].data = staged.buffers[role].received;
    return staged;
}

static void fill_elements(const clpool_tensor *view, unsigned char *buffer, unsigned char byte) {
    size_t size = ref_dtype_size(view->dtype);
    int64_t count = ref_element_count(view);
    for (int64_t i = 0; i < count; i++)
        memset(buffer + (size_t)ref_position(view, i) * size, byte, size);
}

void poison_outputs(stage *staged, unsigned char poison) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        if (staged->buffers[role].sent && is_output(staged, role) && !staged->call.before[role])
            fill_elements(&staged->call.tensors[role].view, staged->buffers[role].sent, poison);
}

static void transfer(stage *staged, bool sending) {
    cl_command_queue queue = clpool_runtime_queue(test_runtime());
    cl_int error = CL_SUCCESS;
    for (ref_role role = 0; role < REF_ROLE_COUNT && error == CL_SUCCESS; role++) {
        staged_buffer *buffer = &staged->buffers[role];
        if (buffer->memory && sending)
            error = clEnqueueWriteBuffer(queue, buffer->memory, CL_FALSE, 0, buffer->bytes,
                                         buffer->sent, 0, NULL, NULL);
        else if (buffer->memory)
            error = clEnqueueReadBuffer(queue, buffer->memory, CL_FALSE, 0, buffer->bytes,
                                        buffer->received, 0, NULL, NULL);
    }
    ck_assert_int_eq(error, CL_SUCCESS);
    ck_assert_int_eq(clFinish(queue), CL_SUCCESS);
}

clpool_status run_stage(stage *staged) {
    cl_command_queue queue = clpool_runtime_queue(test_runtime());
    transfer(staged, true);
    clpool_status status = invoke_pooling(test_runtime(), &staged->call, &staged->launch);
    ck_assert_int_eq(clFinish(queue), CL_SUCCESS);
    transfer(staged, false);
    return status;
}

static int64_t first_difference(const stage *staged, ref_role role, const unsigned char *a,
                                const unsigned char *b) {
    for (size_t i = 0; i < staged->buffers[role].bytes; i++)
        if (a[i] != b[i])
            return (int64_t)(i / ref_dtype_size(staged->call.tensors[role].view.dtype));
    return -1;
}

int64_t first_change(const stage *staged, ref_role role) {
    const staged_buffer *buffer = &staged->buffers[role];
    return first_difference(staged, role, buffer->sent, buffer->received);
}

static unsigned char *without_elements(const stage *staged, ref_role role, const void *contents) {
    unsigned char *copy = allocate(staged->buffers[role].bytes);
    memcpy(copy, contents, staged->buffers[role].bytes);
    fill_elements(&staged->call.tensors[role].view, copy, 0);
    return copy;
}

int64_t first_damaged_guard(const stage *staged, ref_role role) {
    unsigned char *sent = without_elements(staged, role, staged->buffers[role].sent);
    unsigned char *received = without_elements(staged, role, staged->buffers[role].received);
    int64_t position = first_difference(staged, role, sent, received);
    free(sent);
    free(received);
    return position;
}

void release_stage(stage *staged) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        staged_buffer *buffer = &staged->buffers[role];
        if (buffer->memory)
            clReleaseMemObject(buffer->memory);
        lower_fence(&buffer->host_memory);
        free(buffer->sent);
        free(buffer->received);
    }
}
