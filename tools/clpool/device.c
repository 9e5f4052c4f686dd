#include "device.h"

const flag device_flags[] = {
    DEVICE_FLAG,
    {"variant", "NAME", "use this kernel variant; 'clpool selftest --list' names them"},
    {0},
};

const char *const float_type_names[] = {"float32", "float64", "float16", "bfloat16", NULL};
const char *const layout_names[] = {"nchw", "nhwc", "column-major", NULL};

bool open_device(const arguments *args, clpool_options options, clpool_runtime **runtime) {
    options.device = flag_text(args, "device");
    return succeeded(clpool_runtime_create(&options, runtime));
}

clpool_launch launch_from_flags(const arguments *args) {
    return (clpool_launch){.variant = flag_text(args, "variant")};
}

bool upload_array(clpool_runtime *runtime, array *values) {
    return (values->tensor.buffer || succeeded(clpool_allocate(runtime, &values->tensor))) &&
           succeeded(clpool_upload(runtime, &values->tensor, values->data, NULL));
}

bool create_result(clpool_runtime *runtime, clpool_tensor description, array *result) {
    /* The device goes first: its refusal of a huge size says what the limit is. */
    result->tensor = description;
    return succeeded(clpool_allocate(runtime, &result->tensor)) &&
           array_create(result, result->tensor);
}

bool download_array(clpool_runtime *runtime, const array *result) {
    return succeeded(clpool_download(runtime, &result->tensor, result->data, NULL));
}
