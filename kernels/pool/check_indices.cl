/* A work-item reads a run of `share` indices, in row-major order. It writes two numbers to `out`:
 * the position of the first that names no cell, or -1, and that index.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, LANES, ON_CPU, RAGGED, REDUCTION, SERIAL,
 * WIDE_OFFSETS, WIDE_VALUES. */
#include "decode.h"
#include "grid.h"

POOL_KERNEL(check_indices) {
    call k = OPEN_CALL();
    global long *finding = (global long *)out + 2 * ITEM;
    offset number = ITEM * arguments.share;
    offset end = MIN(number + arguments.share, grid_blocks(&arguments));
    finding[0] = finding[1] = -1;
    for (counter c = counter_at(&arguments, number); number < end; number++) {
        place p = block_at(&arguments, c), cell;
        long index = load_indices(&k.indices, k.coding.type, p, one_element());
        if (index != k.coding.none && !find_cell(&k, p, index, &cell)) {
            finding[0] = number;
            finding[1] = index;
            return;
        }
        if (++c.digit[4] < arguments.grid[4])
            continue;
        c.digit[4] = 0;
        if (++c.digit[3] == arguments.grid[3])
            next_sheet(&arguments, &c);
    }
}
