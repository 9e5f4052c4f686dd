/* Layers written as plain loops over doubles, so that a test costs no OpenCL program. */
#ifndef CHECK_HOST_H
#define CHECK_HOST_H

#include <clpool/clpool.h>

enum {
    MAX_TENSORS = 3
};

typedef enum fault {
    NO_FAULT,
    FIRST_SAMPLE_ONLY,
    FIRST_SAMPLE_THEN_ZEROS,
    SWAPPED_PARTS,
    NO_ZERO_FILL,
    GRADIENT_IN_DROPPED_PART,
    SCALED_GRADIENT,
    ONE_WRONG_ELEMENT,
    ONE_NAN,
    LAST_ELEMENT_UNWRITTEN,
    MULTIPLIES_OLD_BY_ZERO,
    SKIPS_A_LATE_SAMPLE,
    CHANGES_INPUT,
    CHANGES_GIVEN_GRADIENT,
    LAST_BIT_VARIES,
    RANDOM_OUTPUT,
    INFERENCE_DIFFERS,
    WRONG_SLOPE_BELOW_ZERO,
    NO_CURVATURE,
    WRONG_GGY,
    WEIGHTS_FROM_LAST_SAMPLE,
    BIAS_AVERAGED,
    MEAN_TREATED_AS_CONSTANT,
} fault;

/* A function of one number, its derivatives, and the range to try it on. */
typedef struct curve {
    const char *name;
    double (*derivative)(int order, double x);
    double low, high;
} curve;

typedef struct host_layer host_layer;

/* The call's tensors in memory order. Results start as their buffers were. */
typedef struct host_call {
    host_layer *layer;
    const int64_t *shape; /* of the first input */
    int64_t count;        /* its elements */
    double *x[MAX_TENSORS], *y[MAX_TENSORS], *gy[MAX_TENSORS], *gx[MAX_TENSORS];
    double *ggx[MAX_TENSORS], *ggy[MAX_TENSORS], *hx[MAX_TENSORS];
} host_call;

typedef void host_pass(const host_call *call);

/* It points into itself, so it cannot be moved. */
struct host_layer {
    clpool_layer layer;
    clpool_layer_tensor inputs[MAX_TENSORS], outputs[MAX_TENSORS];
    host_pass *passes[CLPOOL_PASS_INFERENCE + 1];
    clpool_dtype dtype;
    fault fault;
    const curve *curve;
    int64_t wrong_position;
    double wrong_by; /* a relative error */
    int runs;
};

/* Starts a layer; `passes` are by clpool_layer_pass, and may be NULL. */
void host_start(host_layer *made, clpool_dtype dtype, host_pass *const *passes);

/* Appends a tensor of the layer's type; the shape ends with 0. */
clpool_layer_tensor *host_input(host_layer *made, const char *name, const int64_t *shape);
clpool_layer_tensor *host_output(host_layer *made, const char *name, const int64_t *shape);

/* Rounds as a device's arithmetic would: to float32, unless the layer is float64. */
static inline double host_round(const host_call *call, double value) {
    return call->layer->dtype == CLPOOL_FLOAT64 ? value : (float)value;
}

/* Checks on the shared runtime. The call itself must succeed. */
clpool_check_report check_with(const clpool_layer *layer, clpool_check_options options);

/* The report as text, valid until the next call. */
const char *report_text(const clpool_check_report *report);

#endif
