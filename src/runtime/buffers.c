#include "runtime/buffers.h"

#include "core/arithmetic.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "runtime/driver.h"
#include "runtime/state.h"

#include <inttypes.h>

/* Where a buffer starts. Wrapped buffers all lie in host memory, for which `memory` is NULL. */
typedef struct place {
    cl_mem memory;
    int64_t address;
} place;

clpool_status clp_check_access(const char *name, cl_mem buffer, cl_mem_flags forbidden) {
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
    return clp_check_access(name, buffer, forbidden);
}

static clpool_status locate(cl_mem buffer, place *found) {
    cl_mem parent;
    size_t offset = 0;
    cl_mem_flags flags;
    void *host = NULL;
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, &parent));
    if (parent) {
        CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_OFFSET, size_t, &offset));
        buffer = parent;
    }
    CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_FLAGS, cl_mem_flags, &flags));
    if (flags & CL_MEM_USE_HOST_PTR)
        CLP_TRY(CLP_QUERY(clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR, void *, &host));
    *found = (place){host ? NULL : buffer, (int64_t)((uintptr_t)host + offset)};
    return CLPOOL_OK;
}

static bool has_elements(const clp_operand *operand) {
    return operand->tensor && operand->tensor->buffer && clp_tensor_span(operand->tensor).end > 0;
}

/* Two outputs are compared once, when the later one is `output`. */
static clpool_status check_apart(const clp_operand *output, const clp_operand *operands,
                                 size_t count) {
    place written, other_place;
    CLP_TRY(locate(output->tensor->buffer, &written));
    for (const clp_operand *other = operands; other < operands + count; other++) {
        if ((other->written && other >= output) || !has_elements(other))
            continue;
        CLP_TRY(locate(other->tensor->buffer, &other_place));
        if (written.memory == other_place.memory &&
            clp_may_overlap(output->tensor, written.address, other->tensor, other_place.address))
            return CLP_FAIL(CLPOOL_OVERLAP, "the output %s overlaps %s in memory", output->name,
                            other->name);
    }
    return CLPOOL_OK;
}

clpool_status clp_check_buffers(const clpool_runtime *runtime, const clp_operand *operands,
                                size_t count) {
    for (const clp_operand *operand = operands; operand < operands + count; operand++)
        if (operand->tensor)
            CLP_TRY(clp_check_buffer(runtime, operand->name, operand->tensor,
                                     operand->written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY));
    for (const clp_operand *operand = operands; operand < operands + count; operand++)
        if (operand->written && has_elements(operand))
            CLP_TRY(check_apart(operand, operands, count));
    return CLPOOL_OK;
}
