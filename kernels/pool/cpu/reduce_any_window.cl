/* A block is one output, in a run of channels: see any_window.h. The run's reductions wait in
 * private memory, and each takes a group of cells of a row at a time.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER,
 * QUANTIZED, RAGGED, REDUCTION, RUN, SERIAL, TILED, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL.
 */
#include "any_window.h"

#include "../reduce.h"

/* With long runs, each cell of a group is a stream of memory of its own. */
#define FEW_CELLS 4
#define MANY_CELLS 32
#define PAGE_BYTES 4096

/* Returns the cells' sum, which is NaN if any is. `count` is 1 to `most`. */
INLINE values reduce_group(const call *whole, reduction *reductions, place first, offset count,
                           int most, ints first_code, bool prefetches) {
    call near = anchored(whole, first, first);
    const call *k = &near;
    long ahead = MAX(most * k->in.strides.w * STORED_BYTES, PREFETCH_BYTES);
    values total = VALUES(0);
    EACH_VECTOR (i, cell, first) {
        reduction f = COPY(reductions[i]);
        ints code = first_code;
        values sum = VALUES(0);
        UNROLL_BY_4
        for (offset j = 0; j < most && (j == 0 || j < count); j++) {
            if (prefetches)
                fetch(&k->in, cell, STORED_BYTES, ahead);
            values v = load(&k->in, cell, channels_from(k, cell));
            reduce_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, cell, channels_from(k, cell)) : v,
                        code);
            sum = j == 0 ? v : sum + v;
            cell.w += k->w.dilation, code += INTS(k->w.code);
        }
        cell.w = first.w;
        reductions[i].value = f.value;
        if (REDUCTION == REDUCE_MAX)
            reductions[i].code = f.code;
        total += sum;
    }
    return total;
}

/* Returns whether there may have been NaN. */
INLINE bool reduce_box(const call *k, const call *comparing, place p, const box *b,
                       reduction *reductions) {
    bool short_run = k->tile.c < FEW_CELLS;
    /* Sums over whole pages are quicker left to the processor's own prefetcher. */
    bool long_run =
        !RAGGED && REDUCTION == REDUCE_SUM && k->tile.c * sizeof(stored_lanes) >= PAGE_BYTES;
    carries carried[CARRIES ? RUN : 1];
    values total = VALUES(0);
    offset group = short_run ? MANY_CELLS : FEW_CELLS, terms = 0; /* as if groups were all full */
    EACH_VECTOR (i, output, p)
        reductions[i] = COPY(start_outputs(k, output, cell_of(k, output, b, 0, 0, 0),
                                           first_code(k, b), channels_from(k, output)));
    for (offset d = b->d.real.first; d < b->d.real.end; d++)
        for (offset h = b->h.real.first; h < b->h.real.end; h++)
            for (offset w = b->w.real.first; w < b->w.real.end; w += group) {
                place cell = cell_of(k, p, b, d, h, w);
                ints code = INTS(code_of(k, d, h, w));
                offset left = b->w.real.end - w;
                total +=
                    short_run
                        ? reduce_group(comparing, reductions, cell, left, MANY_CELLS, code, true)
                    : long_run
                        ? reduce_group(comparing, reductions, cell, left, FEW_CELLS, code, false)
                        : reduce_group(comparing, reductions, cell, left, FEW_CELLS, code, true);
                if (!CARRIES || !RARELY((terms += group) % CARRY_TERMS == 0))
                    continue;
                EACH_VECTOR (i, output, p) {
                    if (terms == CARRY_TERMS)
                        carried[i] = COPY(no_carries());
                    carried[i].terms += CARRY_TERMS - 1;
                    count_term(&reductions[i], &carried[i]);
                }
            }
    if (CARRIES && terms >= CARRY_TERMS)
        EACH_VECTOR (i, output, p)
            add_carries(&reductions[i], &carried[i]);
    return REDUCTION == REDUCE_MAX && IS_FLOAT && !all_of(total == total, LANES);
}

INLINE void finish_run(const call *k, const reduction *reductions, place p, const box *b) {
    EACH_VECTOR (i, output, p)
        finish_box(k, reductions[i], output, b, k->channels - output.c);
}

INLINE void process(const call *k, place p) {
    p.c = first_channel(k, p);
    box b = box_at(k, p);
    reduction reductions[RUN];
    call plainly = comparing_plainly(k);
    if (RARELY(reduce_box(k, &plainly, p, &b, reductions)))
        reduce_box(k, k, p, &b, reductions);
    call near = anchored(k, p, p);
    finish_run(&near, reductions, p, &b);
}

WALKING_KERNEL(reduce_any_window)
