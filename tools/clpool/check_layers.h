/* The library's operations, wrapped as layers for the checker. Only the public API is used. */
#ifndef COMMAND_CHECK_LAYERS_H
#define COMMAND_CHECK_LAYERS_H

#include <clpool/clpool.h>

enum {
    MAX_LAYER_TENSORS = 3,
    LAYER_BATCH = 3,
};

typedef struct builtin builtin;

/* A layer, with all that it points to, so it cannot be moved. It is its callbacks' user_data. */
typedef struct builtin_layer {
    const builtin *row;
    clpool_launch launch;
    clpool_layer layer;
    clpool_layer_tensor inputs[MAX_LAYER_TENSORS], outputs[MAX_LAYER_TENSORS];
} builtin_layer;

struct builtin {
    const char *name;
    /* Given the first input, fills in the callbacks and the other tensors. */
    clpool_status (*describe)(builtin_layer *made);
    int64_t shape[CLPOOL_MAX_RANK - 1]; /* of the first input, without its batch axis */
    clpool_window window;
    double power;
    int64_t groups;
    int axis;
};

/* Each list ends with {0}. */
extern const builtin pooling_layers[], split_layers[], conv_layers[];

/* Row number `position` of them all; NULL past the last. */
const builtin *builtin_at(size_t position);

clpool_status make_builtin(const builtin *row, clpool_dtype dtype, clpool_layout layout,
                           const char *variant, builtin_layer *made);

/* For `describe`: these append a tensor to the layer, and return it. */
clpool_layer_tensor *add_input(builtin_layer *made, const char *name);
clpool_layer_tensor *add_output(builtin_layer *made, const char *name);

/* For callbacks. */
const builtin *row_of(const clpool_layer_call *call);
const clpool_window *window_of(const clpool_layer_call *call);
const clpool_launch *launch_of(const clpool_layer_call *call);

#endif
