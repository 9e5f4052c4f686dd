/* The gradient of global pooling where the output is one run of planes. A work-item stores
 * UNROLL_COUNT aligned vectors wherever planes start; none is shorter than a vector, so each meets
 * two at most.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, IN_VECTOR, LANES, ON_CPU, OUT_VECTOR,
 * POWER, RAGGED, REDUCTION, SERIAL, TILED, TWO_D, UNROLL_COUNT, WIDE_OFFSETS, WIDE_VALUES,
 * WINDOW_LOCAL. */
#include "blocks.h"
#include "sources.h"

/* A cell by its number in the run. */
INLINE place cell_numbered(const clp_pool_arguments *a, offset number) {
    offset w = take_digit(&number, a->grid[3]), c = take_digit(&number, a->grid[0]);
    place cell = {number, c, 0, 0, w};
    return cell;
}

INLINE source source_of(const call *k, place cell) {
    source_packets read;
    read_sources(k, &read, moved(cell, 0, 0, 0), 1);
    return source_in(k, &read, moved(cell, 0, 0, 0), 0);
}

POOL_KERNEL(gpu_backward_planes) {
    call k = OPEN_CALL();
    offset cells = (offset)arguments.batch * k.channels * k.w.input;
    offset start = ((offset)get_group_id(0) * UNROLL_COUNT * GROUP_SIZE + (offset)get_local_id(0)) *
                       OUT_VECTOR -
                   (k.out.start & (OUT_VECTOR - 1));
    VALUE totals[UNROLL_COUNT][OUT_VECTOR];
    UNROLLED (i, UNROLL_COUNT) {
        offset number = start + i * GROUP_SIZE * OUT_VECTOR;
        offset inside = MIN(MAX(number, 0), cells - 1);
        place first = cell_numbered(&arguments, inside);
        bool wraps = first.c + 1 == k.channels;
        place next = {MIN(first.n + wraps, (offset)arguments.batch - 1), wraps ? 0 : first.c + 1, 0,
                      0, first.w};
        source early = source_of(&k, first), late = source_of(&k, next);
        offset tap = first.w + number - inside, left = k.w.input - tap;
        UNROLLED (e, OUT_VECTOR) {
            source s = {e < left ? early.share : late.share, late.y, late.ggy,
                        e < left ? early.code : late.code};
            target t = {REDUCTION == BACKWARD_SUM ? -0.0f : 0, 0, 0};
            receive(&k, &t, &s, (e < left ? tap + e : e - left) * k.w.code);
            totals[i][e] = t.total;
        }
    }
    UNROLLED (i, UNROLL_COUNT) {
        offset number = start + i * GROUP_SIZE * OUT_VECTOR;
        global stored *to = k.out.data + (k.out.start + number);
        if (!RARELY(number < 0 || number + OUT_VECTOR > cells)) {
            write_results(&k, to, totals[i], OUT_VECTOR);
            continue;
        }
        UNROLLED (e, OUT_VECTOR)
            if (number + e >= 0 && number + e < cells)
                write_results(&k, to + e, &totals[i][e], 1);
    }
}
