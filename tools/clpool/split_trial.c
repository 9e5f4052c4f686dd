/* The self-test of split and concat: three parts of channels, the middle one dropped. Each element
 * is known by its place in the whole. */
#include "device.h"
#include "trial.h"

#include <inttypes.h>
#include <string.h>

enum {
    PARTS = 3,
    WHOLE = PARTS,
    BATCH = 2,
    PLANE = 53,
};

static const float poison = -1;
static const bool dropped[PARTS + 1] = {false, true, false};

typedef struct split_case {
    const char *name, *variant_word;
    clpool_layout layout, parts_layout;
    int64_t sizes[PARTS];
} split_case;

/* The last is for every other variant. */
static const split_case cases[] = {
    {"1+1+1 channels, NHWC", "woven", CLPOOL_CHANNELS_LAST, CLPOOL_CHANNELS_LAST, {1, 1, 1}},
    {"35+2+17 channels, NHWC and NCHW",
     "transposed",
     CLPOOL_CHANNELS_LAST,
     CLPOOL_CHANNELS_FIRST,
     {35, 2, 17}},
    {"35+2+17 channels, NHWC", "", CLPOOL_CHANNELS_LAST, CLPOOL_CHANNELS_LAST, {35, 2, 17}},
};

/* Fills an input or poisons an output, or with `checks` compares it with the answer. */
static bool visit(const split_case *test, int which, const array *values, bool is_output,
                  bool checks) {
    const int64_t *sizes = test->sizes, *strides = values->tensor.strides;
    int64_t first = which == 2 ? sizes[0] + sizes[1] : 0, channels = values->tensor.shape[1];
    for (int64_t i = 0; i < BATCH * channels * PLANE; i++) {
        int64_t n = i / PLANE / channels, c = i / PLANE % channels, cell = i % PLANE;
        float *value = (float *)values->data + n * strides[0] + c * strides[1] + cell * strides[2];
        bool zero = is_output && which == WHOLE && c >= sizes[0] && c < sizes[0] + sizes[1];
        float known = zero ? 0 : (float)(1 + ((first + c) * BATCH + n) * PLANE + cell);
        if (!checks)
            *value = is_output ? poison : known;
        else if (*value != known)
            return FAIL("float32 element %" PRId64 " is %.9g, not %.9g", i, *value, known);
    }
    return true;
}

static clpool_status call(clpool_runtime *runtime, const char *operation, bool joins,
                          const clpool_tensor *tensors, const char *variant) {
    clpool_partition partition = {.axis = 1, .count = PARTS, .dropped = dropped};
    clpool_launch launch = {.variant = variant};
    bool backward = strstr(operation, "backward");
    if (joins)
        return (backward ? clpool_split_backward : clpool_concat)(runtime, &partition, tensors,
                                                                  &tensors[WHOLE], &launch);
    return (backward ? clpool_concat_backward : clpool_split)(runtime, &partition, &tensors[WHOLE],
                                                              tensors, &launch);
}

verdict run_split_trial(clpool_runtime *runtime, const char *operation, const char *variant,
                        const char **case_name) {
    const split_case *test = cases;
    while (!strstr(variant, test->variant_word))
        test++;
    *case_name = test->name;
    bool joins = strcmp(operation, "concat") == 0 || strcmp(operation, "split_backward") == 0,
         ok = true;
    array arrays[PARTS + 1] = {0};
    clpool_tensor tensors[PARTS + 1];
    for (int i = 0; ok && i <= PARTS; i++) {
        const int64_t *sizes = test->sizes;
        int64_t shape[] = {BATCH, i == WHOLE ? sizes[0] + sizes[1] + sizes[2] : sizes[i], PLANE};
        tensors[i] = clpool_tensor_dense(NULL, CLPOOL_FLOAT32,
                                         i == WHOLE ? test->layout : test->parts_layout, 3, shape);
        ok = dropped[i] || (array_create(&arrays[i], tensors[i]) &&
                            visit(test, i, &arrays[i], joins == (i == WHOLE), false) &&
                            upload_array(runtime, &arrays[i]));
        tensors[i].buffer = arrays[i].tensor.buffer;
    }
    clpool_status status = ok ? call(runtime, operation, joins, tensors, variant) : CLPOOL_OK;
    ok = ok && succeeded(status);
    for (int i = 0; i <= PARTS; i++) {
        if (ok && !dropped[i] && joins == (i == WHOLE))
            ok = download_array(runtime, &arrays[i]) && visit(test, i, &arrays[i], true, true);
        array_free(&arrays[i]);
    }
    return ok ? RIGHT : status == CLPOOL_UNSUPPORTED ? UNSUITED : WRONG;
}
