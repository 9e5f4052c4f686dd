/* The elements of .npy files. */
#include "formats.h"
#include "npy_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NATIVE_ORDER (*(const char *)&(uint16_t){1} ? '<' : '>')

/* NumPy's code for a type, taken apart: "<f4" is of kind 'f' and 4 bytes. */
typedef struct npy_type {
    char kind;
    size_t size;
    bool swapped;
} npy_type;

static const struct {
    clpool_dtype dtype;
    char kind;
} known_types[] = {
    {CLPOOL_FLOAT16, 'f'}, {CLPOOL_FLOAT32, 'f'}, {CLPOOL_FLOAT64, 'f'}, {CLPOOL_UINT8, 'u'},
    {CLPOOL_INT8, 'i'},    {CLPOOL_UINT16, 'u'},  {CLPOOL_INT32, 'i'},   {CLPOOL_INT64, 'i'},
    {CLPOOL_INT16, 'i'},   {CLPOOL_UINT32, 'u'},  {CLPOOL_BOOL, 'b'},    {CLPOOL_INT64, 'u'},
};

static npy_type parse_type(const char *descr) {
    npy_type type = {.swapped = (*descr == '<' || *descr == '>') && *descr != NATIVE_ORDER};
    descr += *descr && strchr("<>|=", *descr);
    type.kind = *descr;
    if (type.kind) {
        char *end;
        long size = strtol(descr + 1, &end, 10);
        type.size = *end || size < 0 || size > 32 ? 0 : (size_t)size;
    }
    return type;
}

static bool find_dtype(npy_type type, clpool_dtype *dtype) {
    for (size_t i = 0; i < COUNT_OF(known_types); i++) {
        *dtype = known_types[i].dtype;
        if (clpool_dtype_size(*dtype) == type.size && type.kind == known_types[i].kind)
            return true;
    }
    return false;
}

static bool refuse_type(const char *descr, const char *advice) {
    static const char kinds[] = "iufcbOSUVMm";
    static const char *const names[] = {"int",  "uint",       "float",      "complex",
                                        "bool", "object",     "bytes",      "str",
                                        "void", "datetime64", "timedelta64"};
    npy_type type = parse_type(descr);
    const char *kind = type.kind ? strchr(kinds, type.kind) : NULL;
    char bits[24] = "";
    if (kind && strchr("iufc", *kind))
        snprintf(bits, sizeof bits, "%zu", type.size * 8);
    return FAIL("the array's type is %s%s ('%s'), but %s", kind ? names[kind - kinds] : "unknown",
                bits, descr, advice);
}

static void swap_bytes(array *values) {
    size_t size = clpool_dtype_size(values->tensor.dtype);
    uint8_t *element = values->data;
    for (int64_t left = clpool_tensor_elements(&values->tensor); left > 0; left--, element += size)
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            uint8_t byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
}

static bool decode_elements(const uint8_t *bytes, size_t size, const npy_header *header,
                            clpool_dtype dtype, array *decoded) {
    int rank = header->rank;
    if (rank == 0)
        return FAIL("the array is a single number, with no axes");
    int64_t stored_shape[CLPOOL_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        stored_shape[axis] = header->shape[header->fortran_order ? rank - 1 - axis : axis];
    clpool_tensor view = c_order(dtype, rank, stored_shape);
    int64_t needed = clpool_tensor_bytes(&view);
    if (needed < 0)
        return FAIL("the shape %s is too large", SIZES(header->shape, rank));
    if ((uint64_t)needed > size - header->data_offset)
        return FAIL("the file is cut short: the shape %s needs %" PRId64 " bytes, but it holds %zu",
                    SIZES(header->shape, rank), needed, size - header->data_offset);

    for (int axis = 0; header->fortran_order && axis < rank; axis++)
        move_axis(&view, rank - 1, axis);
    if (!array_gather(decoded, &view, bytes + header->data_offset))
        return false;
    npy_type type = parse_type(header->descr);
    decoded->is_uint64 = dtype == CLPOOL_INT64 && type.kind == 'u';
    if (type.swapped)
        swap_bytes(decoded);
    return true;
}

bool decode_npy(const uint8_t *bytes, size_t size, array *decoded) {
    npy_header header;
    clpool_dtype dtype;
    if (!npy_parse_header(bytes, size, &header))
        return false;
    if (!find_dtype(parse_type(header.descr), &dtype))
        return refuse_type(header.descr, "clpool takes float16, float32, float64, bool and "
                                         "integers of 8 to 64 bits; convert it with astype()");
    return decode_elements(bytes, size, &header, dtype, decoded);
}

bool widen_integers(array *integers) {
    array wide = {0};
    bool ok = array_create(&wide, clpool_tensor_like(&integers->tensor, CLPOOL_INT64, NULL));
    for (int64_t i = 0, count = clpool_tensor_elements(&wide.tensor); ok && i < count; i++) {
        int64_t value = integers->tensor.dtype == CLPOOL_INT64
                            ? ((const int64_t *)integers->data)[i]
                            : (int64_t)array_value(integers, i);
        ((int64_t *)wide.data)[i] = value;
        if (value < 0 && integers->is_uint64)
            ok = FAIL("the index %" PRIu64 " does not fit in int64", (uint64_t)value);
    }
    array_free(integers);
    *integers = wide;
    return ok;
}

bool decode_npy_indices(const uint8_t *bytes, size_t size, array *decoded) {
    npy_header header;
    clpool_dtype dtype;
    if (!npy_parse_header(bytes, size, &header))
        return false;
    npy_type type = parse_type(header.descr);
    if ((type.kind != 'i' && type.kind != 'u') || !find_dtype(type, &dtype))
        return refuse_type(header.descr, "indices must be integers");
    return decode_elements(bytes, size, &header, dtype, decoded) &&
           (dtype == CLPOOL_UINT8 || dtype == CLPOOL_UINT16 || widen_integers(decoded));
}

static void write_header(const array *values, FILE *stream) {
    enum {
        PREFIX_SIZE = 10,
        ALIGNMENT = 64,
    };
    const clpool_tensor *tensor = &values->tensor;
    char kind = array_type_name(values)[0], text[512]; /* NumPy's kinds are the names' initials */
    size_t size = clpool_dtype_size(tensor->dtype);
    int length = snprintf(
        text, sizeof text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%s%s), }",
        size == 1 ? '|' : NATIVE_ORDER, kind, size,
        join_sizes(tensor->shape, tensor->rank, ", ").text, tensor->rank == 1 ? "," : "");
    int padded = (PREFIX_SIZE + length + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREFIX_SIZE;
    fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 255, padded >> 8, padded - 1, text);
}

bool encode_npy(const array *values, FILE *stream) {
    array ordered = {0};
    bool ok = array_gather(&ordered, &values->tensor, values->data);
    if (ok) {
        write_header(values, stream);
        fwrite(ordered.data, 1, (size_t)clpool_tensor_bytes(&ordered.tensor), stream);
    }
    array_free(&ordered);
    return ok;
}
