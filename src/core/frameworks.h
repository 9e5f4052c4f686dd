/* What each framework's pooling layers do and accept, as data. */
#ifndef CLP_CORE_FRAMEWORKS_H
#define CLP_CORE_FRAMEWORKS_H

#include <clpool/frameworks.h>

/* Settings beyond an unpadded, undilated sliding window that rounds down. */
enum {
    CLP_DILATION = 1 << 0,
    CLP_PADDING = 1 << 1,
    CLP_UNEVEN_PADDING = 1 << 2,
    CLP_SAME = 1 << 3,
    CLP_SAME_LOWER = 1 << 4,
    CLP_ROUND_UP = 1 << 5,
    CLP_ADAPTIVE = 1 << 6,
    CLP_GLOBAL = 1 << 7,
    CLP_DIVISOR = 1 << 8,
    CLP_STRIDE = 1 << 9, /* above 1; every layer has it */
};

/* Demands that a layer makes of the settings that it has. */
enum {
    CLP_PAD_AT_MOST_HALF = 1 << 0, /* of the undilated size */
    CLP_PAD_BELOW_SIZE = 1 << 1,   /* likewise undilated */
    CLP_SIZE_WITHIN_INPUT = 1 << 2,
    CLP_NEARLY_FITS = 1 << 3, /* the window overshoots the input by less than two strides */
    CLP_PAD_OR_ROUND_UP = 1 << 4,
    CLP_DILATE_ALONE = 1 << 5, /* with a stride of 1 and valid padding */
};

typedef struct clp_layer {
    unsigned kinds, ranks; /* sets: bit k stands for kind k or rank k */
    unsigned has, demands;
    const clpool_window *conventions;
} clp_layer;

typedef struct clp_framework {
    const char *name, *title;
    const clp_layer *layers; /* up to one with no kinds; the first is max pooling */
    const char *advice;      /* added when a setting is missing */
} clp_framework;

/* Checks both values. */
clpool_status clp_find_framework(clpool_framework framework, clpool_pool_kind kind,
                                 const clp_framework **found);

/* NULL if the framework has no such layer. */
const clp_layer *clp_find_layer(const clp_framework *framework, clpool_pool_kind kind, int rank);

/* The demand that one axis with explicit padding breaks, as the end of "it needs ..", or NULL. */
const char *clp_broken_demand(const clp_layer *layer, const clpool_axis *axis);

#endif
