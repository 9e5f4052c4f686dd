/* Which cells make each window, found by counting. A "cell" is a row-major position in a full-size
 * plane, an "output" one in a pooled plane, and a "slot" one in a window, padding included. */
#ifndef REFERENCE_GEOMETRY_H
#define REFERENCE_GEOMETRY_H

#include "reference/elements.h"

#include <clpool/window.h>

#define REF_NO_CELL (-1)

typedef struct ref_axis {
    int64_t input, output;
    int64_t size; /* for adaptive windows, the longest */
    int64_t stride, dilation, pad_low, pad_high;
    double sample; /* places fractional windows */
    clpool_dtype sample_type;
} ref_axis;

typedef struct ref_geometry {
    clpool_window window;
    ref_axis axes[CLPOOL_MAX_WINDOW_RANK];
    int64_t cells, outputs, slots;
} ref_geometry;

typedef struct ref_range {
    int64_t first, end;
} ref_range;

/* Some adjacent rows of windows, a row being one position on the outermost pooled axis. */
typedef struct ref_band {
    ref_range outputs;
    ref_range cells;   /* all that they reach, and the settled ones */
    ref_range settled; /* the cells that no other window reaches */
} ref_band;

/* `output_size` is NULL but for unpooling, where the pooled size need not follow from the other.
 * An axis too short for a window gets an output of 0, whatever the empty rule. */
ref_geometry ref_lay_window(const clpool_window *window, const int64_t *input_size,
                            const int64_t *output_size);

/* Places the fractional windows of one plane. */
void ref_take_samples(ref_geometry *geometry, const ref_tensor *samples, int64_t plane);

/* The length that unpooling gives an axis by default. Sliding windows only. */
int64_t ref_default_unpooled(const ref_geometry *geometry, int axis);

/* The cell under a slot of an output's window, or REF_NO_CELL. */
int64_t ref_cell_at(const ref_geometry *geometry, int64_t output, int64_t slot);

/* The reverse: the slot of an output's window that lies on a cell, or REF_NO_CELL. */
int64_t ref_slot_of(const ref_geometry *geometry, int64_t output, int64_t cell);

/* Lists the window's real cells in row-major order, in room for `slots`, and counts them. */
int64_t ref_window_cells(const ref_geometry *geometry, int64_t output, int64_t *cells);

ref_band ref_whole_plane(const ref_geometry *geometry);
ref_band ref_band_of(const ref_geometry *geometry, ref_range rows);

/* How many of the window's slots the rule counts. */
int64_t ref_count_slots(const ref_geometry *geometry, int64_t output, clpool_divisor_rule rule);

#endif
