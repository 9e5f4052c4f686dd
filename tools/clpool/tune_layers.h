/* The layers that `clpool tune` takes, between their command lines and their cases. */
#ifndef COMMAND_TUNE_LAYERS_H
#define COMMAND_TUNE_LAYERS_H

#include "cases.h"
#include "window_flags.h"

typedef struct layer_text {
    char text[256];
} layer_text;

extern const flag layer_flags[];

/* Reads the operands LAYER SHAPE and their flags. It needs no device. The layer keeps `extra`. */
bool read_layer(const arguments *args, clpool_dtype dtype, clpool_layout layout, layer_text *extra,
                case_layer *made);

/* The reverse, for a built-in layer. `batch` is a number, or "N". */
layer_text write_layer(const layer_case *row, const char *batch);

#endif
