#include "runtime/buffers.h"

#include "core/arithmetic.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "runtime/driver.h"
#include "runtime/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Stands for the one memory in which all wrapped buffers lie. */
static const char host_memory;

/* Where a buffer starts. */
typedef struct place {
    const void *memory; /* the outermost cl_mem, or &host_memory; NULL if there are no elements */
    int64_t address;
    int64_t first, end; /* the addresses of the tensor's span */
} place;

clpool_status clp_measure_buffer(const clpool_runtime *runtime, const clpool_tensor *tensor,
                                 int64_t *bytes) {
    CLP_TRY(clp_check_tensor("tensor", tensor));
    int64_t limit = runtime->device.max_allocation_bytes;
    *bytes = clp_tensor_span(tensor).end * (int64_t)clpool_dtype_size(tensor->dtype);
    if (*bytes > limit || (uint64_t)*bytes > SIZE_MAX)
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "a %s tensor of %s needs %" PRId64
                        " bytes, but the device's largest allocation is %" PRId64,
                        clpool_dtype_name(tensor->dtype),
                        clp_shape_text(tensor->rank, tensor->shape).text, *bytes, limit);
    return CLPOOL_OK;
}

static clpool_status check_access(const char *name, cl_mem buffer, cl_mem_flags forbidden) {
    static const struct {
        cl_mem_flags flag;
        const char *text;
    } limits[] = {
        {CL_MEM_READ_ONLY, "written, but its buffer is CL_MEM_READ_ONLY"},
        {CL_MEM_WRITE_ONLY, "read, but its buffer is CL_MEM_WRITE_ONLY"},
        {CL_MEM_HOST_READ_ONLY, "uploaded, but its buffer is CL_MEM_HOST_READ_ONLY"},
        {CL_MEM_HOST_WRITE_ONLY, "downloaded, but its buffer is CL_MEM_HOST_WRITE_ONLY"},
        {CL_MEM_HOST_NO_ACCESS, "copied, but its buffer is CL_MEM_HOST_NO_ACCESS"},
    };
    cl_mem_flags flags;
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_FLAGS, cl_mem_flags, &flags));
    for (size_t i = 0; i < CLP_COUNT(limits); i++)
        if (flags & forbidden & limits[i].flag)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s must be %s", name, limits[i].text);
    return CLPOOL_OK;
}

clpool_status clp_check_buffer(const clpool_runtime *runtime, const char *name,
                               const clpool_tensor *tensor, cl_mem_flags forbidden) {
    int64_t needed = clp_tensor_span(tensor).end * (int64_t)clpool_dtype_size(tensor->dtype);
    cl_mem buffer = tensor->buffer;
    if (needed == 0)
        return CLPOOL_OK;
    if (!buffer)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s has no buffer; see clpool_allocate()", name);
    cl_context context;
    cl_mem_object_type type;
    size_t size;
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, cl_context, &context));
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_TYPE, cl_mem_object_type, &type));
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_SIZE, size_t, &size));
    if (context != runtime->context)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "%s's buffer belongs to another context than the runtime's", name);
    if (type != CL_MEM_OBJECT_BUFFER)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s's cl_mem is an image, not a buffer", name);
    if ((uint64_t)needed > size)
        return CLP_FAIL(CLPOOL_OUT_OF_BOUNDS,
                        "%s (%s %s, strides %s, offset %" PRId64 ") needs %" PRId64
                        " bytes, but its buffer has %zu",
                        name, clpool_dtype_name(tensor->dtype),
                        clp_shape_text(tensor->rank, tensor->shape).text,
                        clp_list_text(tensor->rank, tensor->strides).text, tensor->offset, needed,
                        size);
    return check_access(name, buffer, forbidden);
}

/* Intel's CPU runtime answers no query about a parent that has been released, and gives a wrong
 * host pointer for a sub-buffer. */
static clpool_status locate(cl_mem buffer, place *found) {
    cl_mem parent;
    size_t offset = 0;
    cl_mem_flags flags;
    void *host = NULL;
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, &parent));
    if (parent)
        CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_OFFSET, size_t, &offset));
    cl_mem outermost = parent ? parent : buffer;
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_FLAGS, cl_mem_flags, &flags));
    if (flags & CL_MEM_USE_HOST_PTR)
        CLP_TRY(CLP_QUERY(clGetMemObjectInfo, outermost, CL_MEM_HOST_PTR, void *, &host));
    *found = (place){host ? (const void *)&host_memory : outermost,
                     .address = (int64_t)((uintptr_t)host + offset)};
    return CLPOOL_OK;
}

static clp_text name_of(const clp_operand *operand) {
    clp_text name;
    snprintf(name.text, sizeof name.text, operand->item ? "%s[%zu]" : "%s", operand->name,
             operand->item - 1);
    return name;
}

static clpool_status check_operand(const clpool_runtime *runtime, const clp_operand *operand,
                                   place *found) {
    *found = (place){0};
    clp_span span = operand->tensor ? clp_tensor_span(operand->tensor) : (clp_span){0};
    if (span.end == 0)
        return CLPOOL_OK;
    CLP_TRY(clp_check_buffer(runtime, operand->item ? name_of(operand).text : operand->name,
                             operand->tensor,
                             operand->written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY));
    if (operand->read_back)
        CLP_TRY(check_access(operand->read_back, operand->tensor->buffer, CL_MEM_WRITE_ONLY));
    CLP_TRY(locate(operand->tensor->buffer, found));
    int64_t size = (int64_t)clpool_dtype_size(operand->tensor->dtype);
    found->first = found->address + span.first * size;
    found->end = found->address + span.end * size;
    return CLPOOL_OK;
}

static bool is_same_view(const clpool_tensor *a, const clpool_tensor *b) {
    bool same = a->buffer == b->buffer && a->dtype == b->dtype && a->rank == b->rank &&
                a->offset == b->offset;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->shape[axis] == b->shape[axis] &&
               (a->shape[axis] == 1 || a->strides[axis] == b->strides[axis]);
    return same;
}

static clpool_status check_overlap(const clp_operand *output, const clp_operand *other) {
    bool in_place = output->call == other->call && output->in_place & other->arg;
    if (in_place && is_same_view(output->tensor, other->tensor))
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_OVERLAP, "the output %s overlaps %s in memory%s", name_of(output).text,
                    name_of(other).text, in_place ? ", and is not the very same view" : "");
}

static clpool_status check_operands(const clpool_runtime *runtime, const clp_operand *operands,
                                    size_t count, place *places) {
    for (size_t i = 0; i < count; i++)
        CLP_TRY(check_operand(runtime, &operands[i], &places[i]));
    for (size_t i = 0; i < count; i++) {
        if (!operands[i].written || !places[i].memory)
            continue;
        for (size_t j = 0; j < count; j++) {
            /* Two outputs are compared once, when the later one is i. */
            if (places[j].memory == places[i].memory && places[j].first < places[i].end &&
                places[i].first < places[j].end && (j < i || !operands[j].written) &&
                clp_may_overlap(operands[i].tensor, places[i].address, operands[j].tensor,
                                places[j].address))
                CLP_TRY(check_overlap(&operands[i], &operands[j]));
        }
    }
    return CLPOOL_OK;
}

clpool_status clp_check_buffers(const clpool_runtime *runtime, const clp_operand *operands,
                                size_t count, bool *misaligned) {
    place few[16];
    place *places = count <= CLP_COUNT(few) ? few : calloc(count, sizeof *places);
    if (!places)
        return CLP_OUT_OF_HOST_MEMORY();
    clpool_status status = check_operands(runtime, operands, count, places);
    int64_t addresses = 0;
    for (size_t i = 0; i < count && status == CLPOOL_OK; i++)
        addresses |= places[i].address;
    if (misaligned)
        *misaligned = addresses % sizeof(cl_float4) != 0;
    if (places != few)
        free(places);
    return status;
}
