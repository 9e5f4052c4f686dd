/* A block is one output. Lanes run along the rows of its window, a run-time value without dilation
 * along them, and are joined at the end. For wide, adaptive and global windows on CPUs.
 * If GLOBAL, a block is `tile_channels` adjacent outputs, LANES at most, which share the joins.
 * Or it is one of a long plane's `bands`, whose reductions a second launch joins from scratch
 * memory.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GLOBAL, GROUP_SIZE, INDEX_TYPE, LANES, NAN_RULE,
 * ON_CPU, POWER, QUANTIZED, RAGGED, REDUCTION, SERIAL, TILED, TWO_D, WIDE_OFFSETS, WIDE_VALUES,
 * WINDOW_LOCAL. */
#include "../../lib/pick.h"
#include "../reduce.h"
#include "../walk.h"

/* `total` is NaN if any cell was. */
INLINE void reduce_vector(const call *k, reduction *f, place cell, coverage lanes, ints codes,
                          values *total) {
    fetch_ahead(&k->in, cell);
    bool whole = lanes.kind != WANTED_LANES;
    values v = whole ? load(&k->in, cell, lanes) : load_or(&k->in, cell, lanes.wanted, NEUTRAL),
           x = v;
    if (COMPARES_WITH_Y)
        x = whole ? load(&k->x, cell, lanes) : load_or(&k->x, cell, lanes.wanted, 0);
    reduce_cell(k, f, v, x, codes);
    *total += v;
}

INLINE reduction reduce_window(const call *whole, const call *comparing, place p, const box *b,
                               range columns, values *total) {
    reduction f = start_reduction(whole, first_code(whole, b));
    if (COMPARES_WITH_Y)
        f.y = comparable(whole, load(&whole->y, p, one_element()));
    carries carried = no_carries();
    offset width = columns.end - columns.first;
    coverage tail = first_lanes((width - 1) % LANES + 1);
    call near = COPY(*comparing);
    const call *k = &near;
    for (offset d = b->d.real.first; d < b->d.real.end && width > 0; d++) {
        ROLLED
        for (offset h = b->h.real.first; h < b->h.real.end; h++) {
            place cell = cell_of(k, p, b, d, h, columns.first);
            anchor(&near.in, cell, STORED_BYTES);
            ints codes = INTS(code_of(k, d, h, columns.first)) + LANE_NUMBERS * INTS(k->w.code);
            ROLLED
            for (offset left = width; left > LANES; left -= LANES, cell.w += LANES) {
                reduce_vector(k, &f, cell, all_lanes(), codes, total);
                codes += INTS(LANES * k->w.code);
                count_term(&f, &carried);
            }
            reduce_vector(k, &f, cell, tail, codes, total);
            count_term(&f, &carried);
        }
    }
    add_carries(&f, &carried);
    return f;
}

/* Joins neighbouring lanes: a's make the first half of the result, and b's the second. */
INLINE reduction join_lanes(const call *k, reduction a, reduction b) {
    ints even = 2 * LANE_NUMBERS;
    reduction f = {pick(a.value, b.value, even), a.y, pick_codes(a.code, b.code, even), a.first};
    join_reductions(k, &f, pick(a.value, b.value, even + 1), pick_codes(a.code, b.code, even + 1));
    return f;
}

#ifdef GLOBAL
#define OUTPUTS LANES
#else
#define OUTPUTS 1
#endif

/* Lane i of the result is output i's. Returns whether there may have been NaN. */
INLINE bool reduce_block(const call *k, const call *comparing, place p, const box *b, range columns,
                         int count, reduction *joined) {
    reduction reductions[OUTPUTS];
    values total = VALUES(0);
    ROLLED
    for (int i = 0; i < OUTPUTS; i++, p.c++) {
        values own = VALUES(0);
        reduction f = i < count ? reduce_window(k, comparing, p, b, columns, &own)
                                : start_reduction(k, INTS(0));
        reductions[i].value = f.value, reductions[i].code = f.code;
        total += own;
    }
    UNROLL
    for (int parts = LANES / 2; parts > 0; parts /= 2) {
        UNROLL
        for (int i = 0; i < LANES / 2; i++)
            if (i < MIN(parts, OUTPUTS))
                reductions[i] = COPY(join_lanes(comparing, reductions[2 * i % OUTPUTS],
                                                reductions[(2 * i + 1) % OUTPUTS]));
    }
    *joined = COPY(reductions[0]);
    return REDUCTION == REDUCE_MAX && IS_FLOAT && !all_of(total == total, LANES);
}

INLINE global long *band_in_scratch(const call *k, place p, offset band) {
    return (global long *)k->ggx.data + 2 * ((p.n * k->channels + p.c) * k->bands + band);
}

INLINE void join_bands(const call *k, place p) {
    box b = box_at(k, p);
    reduction f = start_reduction(k, INTS(0));
    ROLLED
    for (offset band = 0; band < k->bands; band++) {
        global long *part = band_in_scratch(k, p, band);
        values value = VALUES(*(global VALUE *)part);
        if (band == 0)
            f.value = value, f.code = INTS(part[1]);
        else
            join_reductions(k, &f, value, INTS(part[1]));
    }
    finish_box(k, f, p, &b, 1);
}

INLINE void process(const call *k, place p) {
    bool banded = OUTPUTS > 1 && k->bands > 1;
    offset band = p.w;
    p.w *= OUTPUTS == 1;
    p.c *= OUTPUTS > 1 ? k->tile.c : 1;
    int count = OUTPUTS > 1 ? MIN(k->tile.c, k->channels - p.c) : 1;
    box b = box_at(k, p);
    range columns = COPY(banded ? band_of_row(k, band) : b.w.real);
    call plainly = comparing_plainly(k);
    reduction f;
    if (RARELY(reduce_block(k, &plainly, p, &b, columns, count, &f)))
        reduce_block(k, k, p, &b, columns, count, &f);
    if (banded) {
        global long *part = band_in_scratch(k, p, band);
        *(global VALUE *)part = f.value.s0, part[1] = f.code.s0;
        return;
    }
    call storing = COPY(*k);
    if (OUTPUTS > 1) /* lanes now run along channels */
        storing.coding.steps.w = k->coding.steps.c, storing.w.stride = 1;
    finish_box(&storing, f, p, &b, count);
}

POOL_KERNEL(reduce_wide_window) {
    call k = OPEN_CALL();
    if (OUTPUTS == 1 || k.bands == 1 || ITEMS > 1) {
        walk(&k, &arguments, ITEM);
        return;
    }
    /* The id is 0. Given a loop that all work-items take alike, PoCL 7 ran the walk twice. */
    for (offset plane = ITEM; plane < arguments.batch * k.channels; plane++)
        join_bands(&k, (place){plane / k.channels, plane % k.channels, 0, 0, 0});
}
