/* A block is `tile_width` vectors of a row of outputs over fractional windows: see fractional.h.
 * With one lane, this is the general form.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, NAN_RULE, ON_CPU,
 * RAGGED, REDUCTION, SAMPLE_TYPE, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "fractional.h"
#include "walk.h"

INLINE void process(const call *k, place p) {
    p.c *= ALONG_C ? LANES : 1;
    p.w *= k->tile.w * CELLS;
    pool_fractionally(k, p, MIN(k->tile.w, (k->w.output - p.w + CELLS - 1) / CELLS));
}

POOL_KERNEL(reduce_fractional) {
    call k = OPEN_CALL();
    find_samples(&k, &arguments);
    walk(&k, &arguments, ITEM);
}
