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
                           int most, ints first_code, bool prefetches, long in_order) {
    call near = anchored(whole, first, first);
    const call *k = &near;
    long ahead = in_order ? in_order : MAX(most * k->in.strides.w * STORED_BYTES, PREFETCH_BYTES);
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
                long ahead = ahead_of_row(k, &k->in, p, h, 0);
                offset left = b->w.real.end - w;
                total += short_run  ? reduce_group(comparing, reductions, cell, left, MANY_CELLS,
                                                   code, true, ahead)
                         : long_run ? reduce_group(comparing, reductions, cell, left, FEW_CELLS,
                                                   code, false, 0)
                                    : reduce_group(comparing, reductions, cell, left, FEW_CELLS,
                                                   code, true, ahead);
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

/* For a box that stays in the first cache, and too few vectors to repay the groups: each vector's
 * reduction stays in registers. With `whole`, lanes past the channels may be read too. */
INLINE bool reduce_small_box(const call *whole_call, place p, const box *b, reduction *reductions,
                             bool whole) {
    place corner = cell_of(whole_call, p, b, 0, 0, 0);
    call near = anchored(whole_call, corner, p);
    call plainly = comparing_plainly(&near);
    const call *k = &near;
    values total = VALUES(0);
    EACH_VECTOR (i, output, p) {
        coverage lanes = COPY(whole ? all_lanes() : channels_from(k, output));
        reduction f = start_outputs(k, output, cell_of(k, output, b, 0, 0, 0), first_code(k, b),
                                    channels_from(k, output));
        for (offset d = b->d.real.first; d < b->d.real.end; d++)
            for (offset h = b->h.real.first; h < b->h.real.end; h++) {
                place cell = cell_of(k, output, b, d, h, b->w.real.first);
                ints code = INTS(code_of(k, d, h, b->w.real.first));
                long ahead = ahead_of_row(k, &k->in, p, h, PREFETCH_BYTES);
                reduction row = COPY(f);
                values sum = VALUES(0);
                row.value = CARRIES ? VALUES(0) : f.value;
                ROLLED
                for (offset w = b->w.real.first; w < b->w.real.end; w++) {
                    fetch(&k->in, cell, STORED_BYTES, ahead);
                    values v = load(&k->in, cell, lanes);
                    reduce_cell(&plainly, &row, v,
                                COMPARES_WITH_Y ? load(&k->x, cell, channels_from(k, output)) : v,
                                code);
                    sum += v;
                    cell.w += k->w.dilation, code += INTS(k->w.code);
                }
                f.value = CARRIES ? f.value + row.value : row.value;
                f.code = row.code;
                total += sum;
            }
        reductions[i] = COPY(f);
    }
    return REDUCTION == REDUCE_MAX && IS_FLOAT && !all_of(total == total, LANES);
}

/* Whether no vector of the box can run past the tensor's span. */
INLINE bool has_room_after(const call *k, place p, const box *b) {
    const place *s = &k->in.strides;
    place last = cell_of(k, p, b, s->d < 0 ? b->d.real.first : b->d.real.end - 1,
                         s->h < 0 ? b->h.real.first : b->h.real.end - 1,
                         s->w < 0 ? b->w.real.first : b->w.real.end - 1);
    return locate(&k->in, last) + k->tile.c * LANES <= k->in.end;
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
    offset cells = k->d.size * k->h.size * k->w.size;
    bool is_small = k->tile.c <= 2 && cells <= CARRY_TERMS / 2 &&
                    (!RAGGED || AVX512 || has_room_after(k, p, &b));
    bool is_right = is_small ? !reduce_small_box(k, p, &b, reductions, !AVX512)
                             : !reduce_box(k, &plainly, p, &b, reductions);
    if (RARELY(!is_right))
        reduce_box(k, k, p, &b, reductions);
    call near = anchored(k, p, p);
    finish_run(&near, reductions, p, &b);
}

WALKING_KERNEL(reduce_any_window)
