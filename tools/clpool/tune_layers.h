/* The layers that `clpool tune` sets up, and the calls that training makes of each. */
#ifndef COMMAND_TUNE_LAYERS_H
#define COMMAND_TUNE_LAYERS_H

#include "window_flags.h"

enum {
    MAX_TUNED_CALLS = 3,
    MAX_TUNED_PARTS = CLPOOL_MAX_RANK, /* as many as parse_sizes() reads */
};

typedef struct layer layer;

typedef struct layer_call {
    const char *name;
    clpool_status (*enqueue)(const layer *made, const clpool_launch *launch);
} layer_call;

typedef struct layer_kind {
    const char *name;
    bool (*describe)(const arguments *args, layer *made);
    window_request request;
    layer_call calls[MAX_TUNED_CALLS + 1]; /* in an order in which each has its inputs */
} layer_kind;

/* Only shapes and layouts count, so a call takes whichever tensor has the right ones. */
struct layer {
    const layer_kind *kind;
    clpool_runtime *runtime;
    clpool_window window;
    clpool_partition partition;
    int64_t groups;
    clpool_tensor x, gx, y, gy, indices, w, gw, parts[MAX_TUNED_PARTS];
};

extern const flag layer_flags[];

/* Reads the operands LAYER SHAPE and their flags. It needs no device. */
bool describe_layer(const arguments *args, clpool_dtype dtype, clpool_layout layout, layer *made);

/* Gives the tensors buffers of random values. Release the layer after a failure too. */
bool fill_layer(clpool_runtime *runtime, layer *made);
void release_layer(layer *made);

#endif
