/* A work-item copies the cells that UNROLL_COUNT indices name, with all of their loads in flight at
 * once.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, IN_VECTOR, LANES, ON_CPU, OUT_VECTOR,
 * RAGGED, REDUCTION, SERIAL, TWO_D, UNROLL_COUNT, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../decode.h"
#include "blocks.h"
#include "packets.h"

POOL_KERNEL(gpu_gather) {
    call k = OPEN_CALL();
    offset first = (offset)get_group_id(0) * UNROLL_COUNT * GROUP_SIZE + (offset)get_local_id(0);
    place to[UNROLL_COUNT];
    long named[UNROLL_COUNT];
    stored cells[UNROLL_COUNT];
    UNROLLED (i, UNROLL_COUNT) {
        set_place(&to[i], block_numbered(&arguments, first + i * GROUP_SIZE));
        named[i] = to[i].n < (offset)arguments.batch ? index_at(&k, to[i]) : -1;
    }
    UNROLLED (i, UNROLL_COUNT) {
        place cell;
        cells[i] = find_cell(&k, to[i], named[i], &cell) ? k.in.data[locate(&k.in, cell)] : 0;
    }
    UNROLLED (i, UNROLL_COUNT) {
        VALUE result = widen(cells[i]);
        if (to[i].n < (offset)arguments.batch)
            store_vector(&k, to[i], &result);
    }
}
