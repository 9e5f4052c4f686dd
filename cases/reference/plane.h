/* The operations on one plane. Inputs and outputs are row-major arrays, and outputs start as empty
 * sums. */
#ifndef REFERENCE_PLANE_H
#define REFERENCE_PLANE_H

#include "reference/reference.h"

typedef struct ref_plane {
    const ref_call *call;
    ref_geometry *geometry;
    clpool_dtype dtype;
    ref_indexing indexing, converted_indexing;
    ref_value *in[REF_ROLE_COUNT];
    ref_result *out[REF_ROLE_COUNT];
    /* Which of those a step that serves several operations reads and writes. */
    const ref_value *source;
    ref_result *target;
    /* The window at hand. */
    int64_t output;
    int64_t *cells;
    int64_t cell_count;
} ref_plane;

/* Each does the work of the window at hand. Windows come in row-major order. */
typedef void ref_step(const ref_plane *plane);

ref_step ref_max, ref_scatter, ref_gather, ref_scatter_by_values, ref_gather_by_values;
ref_step ref_unpool, ref_convert;
ref_step ref_average, ref_quantized_average, ref_spread;
ref_step ref_lp, ref_lp_backward, ref_lp_double_backward;

#endif
