/* From any index, however wrong, to the cell that it names. */
#ifndef CLP_KERNELS_DECODE_H
#define CLP_KERNELS_DECODE_H

#include "indices.h"

INLINE bool find_tap(const axis *a, offset o, offset tap, offset *cell) {
    window w = window_at(a, o);
    *cell = w.start + tap * a->dilation;
    return tap >= w.real.first && tap < w.real.end;
}

/* False if the index, stored at `p`, names no cell of p's plane. "None" names no cell. */
INLINE bool find_cell(const call *k, place p, long index, place *cell) {
    set_place(cell, moved(p, 0, 0, 0));
    if (k->coding.window_local) {
        if ((ulong)index >= (ulong)(k->d.size * k->h.size * k->w.size))
            return false;
        offset slot = index, row = slot / k->w.size;
        return find_tap(&k->w, p.w, slot % k->w.size, &cell->w) &&
               find_tap(&k->h, p.h, row % k->h.size, &cell->h) &&
               find_tap(&k->d, p.d, row / k->h.size, &cell->d);
    }
    const clp_steps *s = &k->coding.steps;
    ulong within = (ulong)index - (ulong)encode(s, *cell);
    if (k->flat) {
        cell->w = within;
        return within < (ulong)(k->d.input * k->h.input * k->w.input);
    }
    cell->d = within / s->d % k->d.input;
    cell->h = within / s->h % k->h.input;
    cell->w = within / s->w % k->w.input;
    return encode(s, *cell) == index;
}

INLINE offset plane_cells(const call *k) {
    return k->d.input * k->h.input * k->w.input;
}

/* Returns false in lanes whose tap is outside the input. */
INLINE ints add_tap(const axis *a, ints start, ints tap, ints *position) {
    ints cell = start + tap * INTS(a->dilation);
    *position = *position * INTS(a->input) + cell;
    return AS_UNSIGNED(cell) < AS_UNSIGNED(INTS(a->input));
}

/* The position in its plane that each of `count` indices names, or -1. For flat formats, and
 * window-local ones of evenly spaced windows. */
INLINE ints find_positions(const call *k, place p, offset count) {
    coverage lanes = first_lanes(count);
    fetch_indices_ahead(k, p);
    longs indices = load_indices(&k->indices, k->coding.type, p, lanes);
    longs first = encode(&k->coding.steps, moved(p, 0, 0, 0)) +
                  CONVERT(long, LANE_NUMBERS) * (ALONG_C ? k->coding.steps.c : 0);
    ints code = codes_of(k, indices, first), position = code;
    offset limit = k->coding.window_local ? k->d.size * k->h.size * k->w.size : plane_cells(k);
    ints found = (AS_UNSIGNED(code) < AS_UNSIGNED(INTS(limit))) & (LANE_NUMBERS < INTS(count));
    if (k->coding.window_local) {
        code = found ? code : INTS(0);
        ints row = quotient(code, k->w.size),
             layer = k->d.size > 1 ? quotient(row, k->h.size) : INTS(0);
        ints starts =
            INTS(p.w * k->w.stride - k->w.pad) + LANE_NUMBERS * INTS(ALONG_W ? k->w.stride : 0);
        position = INTS(0);
        found &= add_tap(&k->d, INTS(p.d * k->d.stride - k->d.pad), layer, &position);
        found &= add_tap(&k->h, INTS(p.h * k->h.stride - k->h.pad), row - layer * INTS(k->h.size),
                         &position);
        found &= add_tap(&k->w, starts, code - row * INTS(k->w.size), &position);
    }
    return found ? position : INTS(-1);
}

#endif
