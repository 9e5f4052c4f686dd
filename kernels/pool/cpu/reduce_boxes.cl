/* A block is one output, in a run of channels: see boxes.h. The run's folds wait in private
 * memory, and each takes a group of cells of a row at a time.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, FOLD, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER, RAGGED, RUN,
 * SERIAL, TILED, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "boxes.h"

#include "../reduce.h"

/* With long runs, each cell of a group is a stream of memory of its own. */
#define FEW_CELLS 4
#define MANY_CELLS 32
#define PAGE_BYTES 4096

/* Returns the cells' sum, which is NaN if any is. `count` is 1 to `most`. */
INLINE values fold_group(const call *whole, fold *folds, place first, offset count, int most,
                         ints first_code, bool prefetches) {
    call near = anchored(whole, first, first);
    const call *k = &near;
    long ahead = MAX(most * k->in.strides.w * STORED_BYTES, PREFETCH_BYTES);
    values total = VALUES(0);
    EACH_VECTOR (i, cell, first) {
        fold f = COPY(folds[i]);
        ints code = first_code;
        values sum = VALUES(0);
        UNROLL_BY_4
        for (offset j = 0; j < most && (j == 0 || j < count); j++) {
            if (prefetches)
                fetch(&k->in, cell, STORED_BYTES, ahead);
            values v = load(&k->in, cell, channels_from(k, cell));
            fold_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, cell, channels_from(k, cell)) : v,
                      code);
            sum = j == 0 ? v : sum + v;
            cell.w += k->w.dilation, code += INTS(k->w.code);
        }
        cell.w = first.w;
        folds[i].value = f.value;
        if (FOLD == FOLD_MAX)
            folds[i].code = f.code;
        total += sum;
    }
    return total;
}

/* Returns whether there may have been NaN. */
INLINE bool fold_box(const call *k, const call *comparing, place p, const box *b, fold *folds) {
    bool short_run = k->tile.c < FEW_CELLS;
    /* Sums over whole pages are quicker left to the processor's own prefetcher. */
    bool long_run = !RAGGED && FOLD == FOLD_SUM && k->tile.c * sizeof(stored_lanes) >= PAGE_BYTES;
    carries carried[CARRIES ? RUN : 1];
    values total = VALUES(0);
    offset group = short_run ? MANY_CELLS : FEW_CELLS, terms = 0; /* as if groups were all full */
    EACH_VECTOR (i, output, p)
        folds[i] = COPY(start_outputs(k, output, cell_of(k, output, b, 0, 0, 0), first_code(k, b),
                                      channels_from(k, output)));
    for (offset d = b->d.real.first; d < b->d.real.end; d++)
        for (offset h = b->h.real.first; h < b->h.real.end; h++)
            for (offset w = b->w.real.first; w < b->w.real.end; w += group) {
                place cell = cell_of(k, p, b, d, h, w);
                ints code = INTS(code_of(k, d, h, w));
                offset left = b->w.real.end - w;
                total +=
                    short_run  ? fold_group(comparing, folds, cell, left, MANY_CELLS, code, true)
                    : long_run ? fold_group(comparing, folds, cell, left, FEW_CELLS, code, false)
                               : fold_group(comparing, folds, cell, left, FEW_CELLS, code, true);
                if (!CARRIES || !RARELY((terms += group) % CARRY_TERMS == 0))
                    continue;
                EACH_VECTOR (i, output, p) {
                    if (terms == CARRY_TERMS)
                        carried[i] = COPY(no_carries());
                    carried[i].terms += CARRY_TERMS - 1;
                    count_term(&folds[i], &carried[i]);
                }
            }
    if (CARRIES && terms >= CARRY_TERMS)
        EACH_VECTOR (i, output, p)
            add_carries(&folds[i], &carried[i]);
    return FOLD == FOLD_MAX && IS_FLOAT && !all_of(total == total, LANES);
}

INLINE void finish_run(const call *k, const fold *folds, place p, const box *b) {
    EACH_VECTOR (i, output, p)
        finish_box(k, folds[i], output, b, k->channels - output.c);
}

INLINE void process(const call *k, place p) {
    p.c = first_channel(k, p);
    box b = box_at(k, p);
    fold folds[RUN];
    call plainly = comparing_plainly(k);
    if (RARELY(fold_box(k, &plainly, p, &b, folds)))
        fold_box(k, k, p, &b, folds);
    call near = anchored(k, p, p);
    finish_run(&near, folds, p, &b);
}

WALKING_KERNEL(reduce_boxes)
