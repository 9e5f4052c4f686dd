/* A block is one output. The window and all strides are run-time values: this is the general
 * reduction.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, LANES, ON_CPU, POWER, QUANTIZED, RAGGED,
 * REDUCTION, SERIAL, WIDE_OFFSETS, WIDE_VALUES. */
#include "reduce.h"
#include "walk.h"

INLINE void process(const call *k, place p) {
    coverage lanes = all_lanes();
    box b = box_at(k, p);
    reduction f = start_outputs(k, p, cell_of(k, p, &b, 0, 0, 0), first_code(k, &b), lanes);
    carries carried = no_carries();
    for (offset d = b.d.real.first; d < b.d.real.end; d++)
        for (offset h = b.h.real.first; h < b.h.real.end; h++) {
            ROLLED
            for (offset w = b.w.real.first; w < b.w.real.end; w++) {
                place cell = cell_of(k, p, &b, d, h, w);
                values v = load(&k->in, cell, lanes);
                reduce_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, cell, lanes) : v,
                            INTS(code_of(k, d, h, w)));
                count_term(&f, &carried);
            }
        }
    add_carries(&f, &carried);
    finish_box(k, f, p, &b, 1);
}

WALKING_KERNEL(reduce_cells)
