/* A work-item makes one output over a fractional window: see fractional.h. A small window is
 * compiled in, so that all its cells are asked for at once.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE,
 * IN_VECTOR, LANES, NAN_RULE, ON_CPU, OUT_VECTOR, RAGGED, REDUCTION, SAMPLE_TYPE, SERIAL, SIZE_H,
 * SIZE_W, STRIDE_H, STRIDE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../fractional.h"
#include "blocks.h"

POOL_KERNEL(gpu_reduce_fractional) {
    call k = OPEN_CALL();
    find_samples(&k, &arguments);
    place p = block_numbered(&arguments, get_global_id(0));
    if (p.n < (offset)arguments.batch)
        pool_fractionally(&k, p, 1);
}
