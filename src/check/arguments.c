/* Refusing a layer or options that make no sense, before any callback runs. */
#include "check/checks.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MAX_TENSORS = 1 << 16
};

#define CHECK_RESERVED(name, owner)                                                                \
    do {                                                                                           \
        CLP_TRY(clp_check_reserved(name, (owner)->reserved, sizeof(owner)->reserved));             \
        CLP_TRY(clp_check_reserved(name, (owner)->reserved_flags, sizeof(owner)->reserved_flags)); \
    } while (0)

static bool type_holds(clpool_dtype dtype, double value) {
    static const double limits[][2] = {
        [CLPOOL_FLOAT32] = {-0x1p127, 0x1p127},    [CLPOOL_FLOAT64] = {-0x1p1022, 0x1p1022},
        [CLPOOL_FLOAT16] = {-65504, 65504},        [CLPOOL_BFLOAT16] = {-0x1p127, 0x1p127},
        [CLPOOL_UINT8] = {0, UINT8_MAX},           [CLPOOL_INT8] = {INT8_MIN, INT8_MAX},
        [CLPOOL_UINT16] = {0, UINT16_MAX},         [CLPOOL_INT32] = {INT32_MIN, INT32_MAX},
        [CLPOOL_INT64] = {-0x1p63, 0x1p63 - 1024}, [CLPOOL_INT16] = {INT16_MIN, INT16_MAX},
        [CLPOOL_UINT32] = {0, UINT32_MAX},         [CLPOOL_BOOL] = {0, 1}};
    return value >= limits[dtype][0] && value <= limits[dtype][1] &&
           (clp_roundoff(dtype) > 0 || value == floor(value));
}

static clpool_status check_tensor(const char *name, const clpool_layer_tensor *tensor,
                                  bool is_input) {
    CHECK_RESERVED(name, tensor);
    clpool_dtype dtype = tensor->description.dtype;
    clpool_tensor dense = clpool_tensor_like(&tensor->description, dtype, NULL);
    if (clpool_tensor_bytes(&dense) < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s, of rank %d, is no valid tensor: %s", name,
                        tensor->description.rank, clp_tensor_phrase(&tensor->description).text);
    if (!is_input &&
        (tensor->values || tensor->low != 0 || tensor->high != 0 || tensor->is_parameter))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "%s has values, a range or is_parameter, which are for inputs", name);
    if (is_input && tensor->training_only)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is training_only, which is for outputs", name);
    if (tensor->low > tensor->high || !type_holds(dtype, tensor->low) ||
        !type_holds(dtype, tensor->high))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s: %g to %g is not a range of %s values", name,
                        tensor->low, tensor->high, clpool_dtype_name(dtype));
    return CLPOOL_OK;
}

static clpool_status check_tensors(const clpool_layer_tensor *tensors, int count, bool are_inputs) {
    const char *side = are_inputs ? "input" : "output";
    if (count < 1 || count > MAX_TENSORS)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s_count is %d; it must be 1 to %d", side, count,
                        MAX_TENSORS);
    if (!tensors)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%ss is NULL", side);
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s %d", side, i);
        CLP_TRY(check_tensor(name, &tensors[i], are_inputs));
    }
    return CLPOOL_OK;
}

static clpool_status check_options(const clpool_check_options *options) {
    CHECK_RESERVED("options", options);
    if (options->directions < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "directions is negative: %d", options->directions);
    if (options->exhaustive_limit < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "exhaustive_limit is negative: %" PRId64,
                        options->exhaustive_limit);
    if (!(options->roundoff >= 0 && options->roundoff <= clp_roundoff(CLPOOL_BFLOAT16)))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "roundoff is %g; it must be 0 to 2^-8",
                        options->roundoff);
    return CLPOOL_OK;
}

clpool_status clp_check_layer_arguments(const clpool_runtime *runtime, const clpool_layer *layer,
                                        const clpool_check_options *options) {
    if (!runtime || !layer)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", runtime ? "layer" : "runtime");
    CHECK_RESERVED("layer", layer);
    if (!layer->forward)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "forward is NULL");
    if (layer->double_backward && !layer->backward)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is a double_backward, but no backward");
    CLP_TRY(check_tensors(layer->inputs, layer->input_count, true));
    CLP_TRY(check_tensors(layer->outputs, layer->output_count, false));
    return options ? check_options(options) : CLPOOL_OK;
}
