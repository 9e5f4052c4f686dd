/* A plain double-precision reference for pool.h and indices.h. It shares no code with the library,
 * works on host memory one plane at a time, and takes only valid calls. To check a max pool:
 *
 *     ref_call call = {.operation = REF_MAX_POOL, .window = window};
 *     call.tensors[REF_X] = (ref_tensor){x, x_on_host};
 *     call.tensors[REF_Y] = (ref_tensor){y, y_from_device};
 *     char message[REF_MESSAGE_SIZE];
 *     if (!ref_verify(&call, 1, message))
 *         puts(message);
 */
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "reference/indices.h"
#include "reference/result.h"

#include <clpool/epilogue.h>
#include <clpool/pool.h>

#define REF_MESSAGE_SIZE 256

typedef enum ref_operation {
    REF_MAX_POOL,
    REF_MAX_POOL_BACKWARD,
    REF_MAX_POOL_DOUBLE_BACKWARD,
    REF_MAX_POOL_BACKWARD_FROM_VALUES,
    REF_MAX_POOL_DOUBLE_BACKWARD_FROM_VALUES,
    REF_AVG_POOL,
    REF_AVG_POOL_BACKWARD,
    REF_AVG_POOL_DOUBLE_BACKWARD,
    REF_SUM_POOL,
    REF_SUM_POOL_BACKWARD,
    REF_SUM_POOL_DOUBLE_BACKWARD,
    REF_LP_POOL,
    REF_LP_POOL_BACKWARD,
    REF_LP_POOL_DOUBLE_BACKWARD,
    REF_MAX_UNPOOL,
    REF_MAX_UNPOOL_BACKWARD,
    REF_MAX_UNPOOL_DOUBLE_BACKWARD,
    REF_FRACTIONAL_MAX_POOL,
    REF_QUANTIZED_AVG_POOL,
    REF_CHECK_INDICES,
    REF_CONVERT_INDICES,
    REF_OPERATION_COUNT,
} ref_operation;

typedef enum ref_family {
    REF_FAMILY_MAX,
    REF_FAMILY_AVG,
    REF_FAMILY_SUM,
    REF_FAMILY_LP,
    REF_FAMILY_UNPOOL,
    REF_FAMILY_INDICES,
} ref_family;

/* A tensor's part in a call, by its name in the public headers. The first three are full-size. */
typedef enum ref_role {
    REF_X,
    REF_GX,
    REF_GGX,
    REF_Y,
    REF_GY,
    REF_GGY,
    REF_INDICES,
    REF_CONVERTED,
    REF_SAMPLES,
    REF_ROLE_COUNT,
} ref_role;

#define REF_BIT(role) (1U << (role))

typedef struct ref_signature {
    const char *name; /* the function's, without "clpool_" */
    ref_family family;
    unsigned inputs, outputs; /* sets of REF_BIT() */
    bool takes_integers, accumulates, takes_activation;
} ref_signature;

typedef struct ref_call {
    ref_operation operation;
    clpool_window window;
    double p;
    clpool_quantization quantization;
    clpool_epilogue epilogue;
    clpool_index_format converted_format;
    /* Roles that the call lacks or leaves out stay zero. The index calls need no data for x. */
    ref_tensor tensors[REF_ROLE_COUNT];
    /* For a call that accumulates, the output's buffer as it was before. Otherwise NULL. */
    const void *before[REF_ROLE_COUNT];
} ref_call;

const ref_signature *ref_signature_of(ref_operation operation);
const char *ref_role_name(ref_role role);
bool ref_is_full_size(ref_role role);

/* Receives an output element, numbered in row-major order. Returns false to stop. */
typedef bool (*ref_visitor)(const ref_call *call, ref_role role, int64_t element,
                            const ref_result *result, void *context);

/* Visits the expected outputs of every `plane_step`th plane, and of the last one. */
bool ref_visit(const ref_call *call, int64_t plane_step, ref_visitor visitor, void *context);

/* Compares those planes with the call's outputs, and describes the first wrong element. */
bool ref_verify(const ref_call *call, int64_t plane_step, char message[REF_MESSAGE_SIZE]);

/* Likewise for some rows of windows in plane `number`, and for the cells that only they reach.
 * Indices must lie in their own windows, and those may not be fractional. */
bool ref_verify_rows(const ref_call *call, int64_t number, ref_range rows,
                     char message[REF_MESSAGE_SIZE]);

/* Writes the expected values to the call's outputs. */
void ref_compute(const ref_call *call);

/* The first element of the indices that is not "none" and names no cell of its plane, or -1. */
int64_t ref_first_bad_index(const ref_call *call);

ref_geometry ref_geometry_of(const ref_call *call);

/* How to read REF_INDICES or REF_CONVERTED in one plane. */
ref_indexing ref_indexing_of(const ref_call *call, const ref_geometry *geometry, ref_role role,
                             int64_t plane);

#endif
