#include "check/host.h"

#include "reference/elements.h"
#include "support/device.h"

#include <stdlib.h>

/* A tensor on the host, both as it is stored and as doubles. */
typedef struct copy {
    const clpool_tensor *tensor;
    int64_t count;
    void *stored;
    double *values;
} copy;

static copy fetch(const clpool_tensor *tensor) {
    int64_t count = clpool_tensor_elements(tensor);
    copy made = {tensor, count, malloc((size_t)clpool_tensor_bytes(tensor)),
                 malloc((size_t)count * sizeof(double))};
    if (!made.stored || !made.values || clpool_download(test_runtime(), tensor, made.stored, NULL))
        abort();
    for (int64_t i = 0; i < count; i++)
        made.values[i] = tensor->dtype == CLPOOL_FLOAT32
                             ? ((const float *)made.stored)[i]
                             : ref_load(tensor->dtype, made.stored, i).real;
    return made;
}

/* Whatever changed goes back, so that a layer can be at fault by changing its inputs. */
static void send_back(copy made) {
    clpool_dtype dtype = made.tensor->dtype;
    size_t bytes = (size_t)clpool_tensor_bytes(made.tensor);
    void *stored = malloc(bytes);
    if (!stored)
        abort();
    for (int64_t i = 0; i < made.count; i++)
        if (dtype == CLPOOL_FLOAT32)
            ((float *)stored)[i] = (float)made.values[i];
        else
            ref_store(
                dtype, stored, i,
                (ref_value){made.values[i], ref_is_float(dtype) ? 0 : (int64_t)made.values[i]});
    if (memcmp(stored, made.stored, bytes) != 0 &&
        clpool_upload(test_runtime(), made.tensor, stored, NULL))
        abort();
    free(stored);
    free(made.stored);
    free(made.values);
}

static clpool_status run_on_host(const clpool_layer_call *call, clpool_layer_pass pass) {
    host_layer *layer = call->user_data;
    host_call host = {.layer = layer, .shape = call->x->shape};
    host.count = clpool_tensor_elements(call->x);
    int inputs = layer->layer.input_count, outputs = layer->layer.output_count;
    const struct {
        const clpool_tensor *tensors;
        int count;
        double **values;
    } roles[] = {{call->x, inputs, host.x},     {call->y, outputs, host.y},
                 {call->gy, outputs, host.gy},  {call->gx, inputs, host.gx},
                 {call->ggx, inputs, host.ggx}, {call->ggy, outputs, host.ggy},
                 {call->hx, inputs, host.hx}};
    copy copies[(CLPOOL_ROLE_HX + 1) * MAX_TENSORS];
    int copied = 0;
    for (int role = 0; role <= CLPOOL_ROLE_HX && roles[role].tensors; role++)
        for (int i = 0; i < roles[role].count; i++)
            if (roles[role].tensors[i].buffer) {
                copies[copied] = fetch(&roles[role].tensors[i]);
                roles[role].values[i] = copies[copied++].values;
            }
    layer->runs++;
    layer->passes[pass](&host);
    for (int i = 0; i < copied; i++)
        send_back(copies[i]);
    return CLPOOL_OK;
}

static clpool_status forward(const clpool_layer_call *call) {
    return run_on_host(call, CLPOOL_PASS_FORWARD);
}

static clpool_status backward(const clpool_layer_call *call) {
    return run_on_host(call, CLPOOL_PASS_BACKWARD);
}

static clpool_status double_backward(const clpool_layer_call *call) {
    return run_on_host(call, CLPOOL_PASS_DOUBLE_BACKWARD);
}

static clpool_status inference(const clpool_layer_call *call) {
    return run_on_host(call, CLPOOL_PASS_INFERENCE);
}

void host_start(host_layer *made, clpool_dtype dtype, host_pass *const *passes) {
    *made = (host_layer){.dtype = dtype};
    memcpy(made->passes, passes, sizeof made->passes);
    made->layer = (clpool_layer){
        .inputs = made->inputs,
        .outputs = made->outputs,
        .forward = forward,
        .backward = passes[CLPOOL_PASS_BACKWARD] ? backward : NULL,
        .double_backward = passes[CLPOOL_PASS_DOUBLE_BACKWARD] ? double_backward : NULL,
        .inference = passes[CLPOOL_PASS_INFERENCE] ? inference : NULL,
        .user_data = made,
    };
}

static clpool_layer_tensor *declare(clpool_layer_tensor *tensor, clpool_dtype dtype,
                                    const char *name, const int64_t *shape) {
    int rank = 0;
    while (shape[rank])
        rank++;
    tensor->name = name;
    tensor->description = clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, rank, shape);
    return tensor;
}

clpool_layer_tensor *host_input(host_layer *made, const char *name, const int64_t *shape) {
    return declare(&made->inputs[made->layer.input_count++], made->dtype, name, shape);
}

clpool_layer_tensor *host_output(host_layer *made, const char *name, const int64_t *shape) {
    return declare(&made->outputs[made->layer.output_count++], made->dtype, name, shape);
}

clpool_check_report check_with(const clpool_layer *layer, clpool_check_options options) {
    clpool_check_report report;
    ck_assert_ok(clpool_check_layer(test_runtime(), layer, &options, &report));
    return report;
}

const char *report_text(const clpool_check_report *report) {
    static char text[CLPOOL_CHECK_REPORT_TEXT_SIZE];
    clpool_format_check_report(report, text, sizeof text);
    return text;
}
