#include <clpool/memory.h>

#include "core/tensor.h"
#include "runtime/buffers.h"
#include "runtime/driver.h"
#include "runtime/ordering.h"
#include "runtime/stack.h"

static clpool_status check_host(const clpool_tensor *tensor, const void *host) {
    if (!host && clp_tensor_span(tensor).end > 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "host is NULL");
    return CLPOOL_OK;
}

/* Over `host`, unless that is NULL. */
static clpool_status create_buffer(clpool_runtime *runtime, clpool_tensor *tensor, void *host) {
    int64_t bytes;
    CLP_TRY(clp_check_launch(runtime, NULL));
    CLP_TRY(clp_measure_buffer(runtime, tensor, &bytes));
    if (bytes > 0)
        return clp_create_buffer(runtime, bytes, host, &tensor->buffer);
    tensor->buffer = NULL;
    return CLPOOL_OK;
}

clpool_status clpool_allocate(clpool_runtime *runtime, clpool_tensor *tensor) {
    return clp_blame("allocate", create_buffer(runtime, tensor, NULL));
}

static clpool_status wrap(clpool_runtime *runtime, clpool_tensor *tensor, void *host) {
    CLP_TRY(clp_check_launch(runtime, NULL));
    CLP_TRY(clp_check_tensor("tensor", tensor));
    CLP_TRY(check_host(tensor, host));
    size_t element_size = clpool_dtype_size(tensor->dtype);
    if ((uintptr_t)host % element_size != 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "host (%p) is not aligned to the %zu bytes of %s",
                        host, element_size, clpool_dtype_name(tensor->dtype));
    return create_buffer(runtime, tensor, host);
}

clpool_status clpool_wrap(clpool_runtime *runtime, clpool_tensor *tensor, void *host) {
    return clp_blame("wrap", wrap(runtime, tensor, host));
}

void clpool_release(clpool_tensor *tensor) {
    if (tensor && tensor->buffer) {
        clReleaseMemObject(tensor->buffer);
        tensor->buffer = NULL;
    }
}

static clpool_status check_copy(const clpool_runtime *runtime, const clpool_tensor *tensor,
                                const void *host, const clpool_launch *launch,
                                cl_mem_flags forbidden) {
    CLP_TRY(clp_check_launch(runtime, launch));
    CLP_TRY(clp_check_tensor("tensor", tensor));
    if (launch->accumulate)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "a copy cannot accumulate");
    if (launch->epilogue)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "a copy takes no epilogue");
    if (clp_tensor_span(tensor).end > 0 && !clp_is_dense(tensor))
        return CLP_FAIL(
            CLPOOL_INVALID_ARGUMENT,
            "a tensor of %s with strides %s has gaps or repeats, so it cannot be copied",
            clp_shape_text(tensor->rank, tensor->shape).text,
            clp_list_text(tensor->rank, tensor->strides).text);
    if (launch->compile_only)
        return CLPOOL_OK;
    CLP_TRY(check_host(tensor, host));
    return clp_check_buffer(runtime, "tensor", tensor, forbidden | CL_MEM_HOST_NO_ACCESS);
}

/* Uploads `from` or downloads `to`; the other is NULL. */
typedef struct transfer {
    const clpool_tensor *tensor;
    const void *from;
    void *to;
} transfer;

static clpool_status copy(clpool_runtime *runtime, const void *call, const clpool_launch *launch) {
    const transfer *asked = call;
    const clpool_tensor *tensor = asked->tensor;
    const void *from = asked->from;
    void *to = asked->to;
    CLP_TRY(check_copy(runtime, tensor, to ? to : from, launch,
                       to ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY));
    clp_span span = clp_tensor_span(tensor);
    if (span.end == 0 || launch->compile_only)
        return clp_run(runtime, NULL, launch);

    size_t element_size = clpool_dtype_size(tensor->dtype);
    size_t offset = (size_t)span.first * element_size;
    size_t size = (size_t)(span.end - span.first) * element_size;
    clp_ordering order = clp_ordering_of(runtime, launch);
    cl_bool blocking = !launch->event;
    cl_event event;
    CLP_TRY(to ? CLP_CL(clEnqueueReadBuffer, order.queue, tensor->buffer, blocking, offset, size,
                        to, order.wait_count, order.wait_list, &event)
               : CLP_CL(clEnqueueWriteBuffer, order.queue, tensor->buffer, blocking, offset, size,
                        from, order.wait_count, order.wait_list, &event));
    clpool_status status = CLPOOL_OK;
    if (blocking) {
        /* A blocking write may return before it is done, and then be overtaken on any other queue
         * or an out-of-order one. */
        status = CLP_CL(clWaitForEvents, 1, &event);
        clReleaseEvent(event);
    } else {
        *launch->event = event;
    }
    clp_save_launched_programs(&runtime->programs);
    return status;
}

clpool_status clpool_upload(clpool_runtime *runtime, const clpool_tensor *tensor, const void *host,
                            const clpool_launch *launch) {
    return clp_enter("upload", copy, runtime, &(transfer){tensor, host, NULL}, launch);
}

clpool_status clpool_download(clpool_runtime *runtime, const clpool_tensor *tensor, void *host,
                              const clpool_launch *launch) {
    return clp_enter("download", copy, runtime, &(transfer){tensor, NULL, host}, launch);
}
