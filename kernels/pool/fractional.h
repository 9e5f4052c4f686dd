/* Maxima over fractional windows, which lie elsewhere in each plane. Expects SAMPLE_TYPE, which is
 * float32 or the tensors' own. */
#ifndef CLP_KERNELS_FRACTIONAL_H
#define CLP_KERNELS_FRACTIONAL_H

#include "reduce.h"

#if ALONG_W
#include "../lib/pick.h"
#endif

#if SAMPLE_TYPE == TYPE_FLOAT64
#define SAMPLE double
#define SPACING_OF(a) as_double((a)->spacing_bits)
#else
#define SAMPLE float
#define SPACING_OF(a) as_float((int)(a)->spacing_bits)
#endif

typedef LANES_OF(SAMPLE) samples;

#if SAMPLE_TYPE == DTYPE
#define READ_SAMPLES(data, at, lanes) widen(read_stored(data, at, 0, 0, lanes))
#define AS_SAMPLES(v) widen(narrow(v))
#else
DEFINE_ACCESS(floats, float, 4)
#define READ_SAMPLES(data, at, lanes) read_floats((global const float *)data, at, 0, 0, lanes)
#define AS_SAMPLES(v) (v)
#endif

/* The samples' channels need not be adjacent. */
INLINE void find_samples(call *k, const clp_pool_arguments *a) {
    const clp_steps *s = &a->views[SLOT_X].steps;
    set_place(&k->x.strides, (place){s->n, s->c, s->d, s->h, s->w});
}

/* Each lane's sample for the axis that is 1 in `which`. */
INLINE samples load_samples(const call *k, place which) {
    ints channels = MIN(LANE_NUMBERS, INTS(k->channels - which.c - 1));
    return READ_SAMPLES(k->x.data, locate(&k->x, which),
                        ALONG_C ? picked_lanes(channels * INTS(k->x.strides.c)) : one_element());
}

/* Safe for any sample, NaN too. */
INLINE ints cells_in(const axis *a, samples windows) {
    samples cells = AS_SAMPLES(windows * SPACING_OF(a)), most = (SAMPLE)MAX(a->input, 1 << 24);
    cells = cells > -most ? cells : -most;
    return CONVERT(LANE_INT, cells < most ? cells : most);
}

/* The windows of the lanes along one axis. */
typedef struct {
    offset first, length; /* the cells to visit */
    ints shifts;          /* from `first` to each window */
} reach;

INLINE LANE_INT first_lane(ints v) {
#if LANES == 1
    return v;
#else
    return v.s0;
#endif
}

/* Where lanes are `apart` in their planes, they visit the cells that any of them holds. */
INLINE void find_reach(reach *r, const axis *a, samples u, ints numbers, bool apart) {
    ints last = INTS(a->input - a->size);
    ints starts =
        cells_in(a, AS_SAMPLES(AS_SAMPLES(CONVERT(SAMPLE, numbers)) + u)) - cells_in(a, u);
    starts = (numbers >= INTS(a->output - 1)) | (starts > last) ? last : MAX(starts, INTS(0));
    offset low = first_lane(starts), high = low;
    if (apart) {
        /* They are a cell apart at most, but for rounding and bad samples. */
        low -= !all_of(starts >= INTS(low), LANES);
        high = low + !all_of(starts == INTS(low), LANES);
        if (RARELY(!all_of((starts >= INTS(low)) & (starts <= INTS(high)), LANES))) {
            int_lanes each = {starts};
            ROLLED
            for (int i = 0; i < LANES; i++)
                low = MIN(low, each.lane[i]), high = MAX(high, each.lane[i]);
        }
    }
    r->first = low, r->length = high - low + a->size, r->shifts = starts - INTS(low);
}

INLINE ints holds(const axis *a, const reach *r, offset cell) {
    return AS_UNSIGNED(INTS(cell) - r->shifts) < AS_UNSIGNED(INTS(a->size));
}

/* Along a row, two vectors hold the lanes' cells unless the windows are far apart. */
INLINE values load_shifted(const call *k, place cell, ints shifts) {
#if ALONG_W
    if (RARELY(shifts.sf >= 2 * LANES))
        return load(&k->in, cell, picked_lanes(shifts));
    fetch_ahead(&k->in, cell);
    place next = moved(cell, cell.d, cell.h, cell.w + LANES);
    return pick(load_or(&k->in, cell, lanes_in_row(cell.w, k->w.input), 0),
                load_or(&k->in, next, lanes_in_row(next.w, k->w.input), 0), shifts);
#else
    /* A row is walked once for each vector of channels, which no prefetcher follows. */
    fetch(&k->in, cell, STORED_BYTES, k->in.strides.h * k->h.size * STORED_BYTES);
    return load(&k->in, cell, first_lanes(k->channels - cell.c));
#endif
}

/* Makes `count` vectors of outputs along the row from `p`. */
INLINE void pool_fractionally(const call *k, place p, offset count) {
    reach d, h, w;
#ifdef TWO_D
    d.first = 0, d.length = 1, d.shifts = INTS(0);
#else
    find_reach(&d, &k->d, load_samples(k, moved(p, 1, 0, 0)), INTS(p.d), ALONG_C);
#endif
    find_reach(&h, &k->h, load_samples(k, moved(p, 0, 1, 0)), INTS(p.h), ALONG_C);
    samples u = load_samples(k, moved(p, 0, 0, 1));
    ints row_codes = d.shifts * INTS(k->d.code) + h.shifts * INTS(k->h.code);
    ROLLED
    for (; count > 0; count--, p.w += CELLS) {
        find_reach(&w, &k->w, u, INTS(p.w) + LANE_CELLS, ALONG_C);
        ints first = row_codes + w.shifts * INTS(k->w.code);
        reduction f = start_reduction(k, first);
        for (offset layer = 0; layer < d.length; layer++)
            for (offset row = 0; row < h.length; row++) {
                ints in_rows = holds(&k->d, &d, layer) & holds(&k->h, &h, row);
                for (offset column = 0; column < w.length; column++) {
                    place cell = moved(p, d.first + layer, h.first + row, w.first + column);
                    values v = load_shifted(k, cell, w.shifts);
                    if (ALONG_C)
                        v = in_rows & holds(&k->w, &w, column) ? v : VALUES(NEUTRAL);
                    reduce_cell(k, &f, v, v,
                                INTS(code_of(k, layer, row, column)) + (ALONG_W ? first : INTS(0)));
                }
            }
        finish_outputs(k, f, p, moved(p, d.first, h.first, w.first), INTS(1),
                       ALONG_C ? k->channels - p.c : k->w.output - p.w);
    }
}

#endif
