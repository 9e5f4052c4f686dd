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
    *cell = moved(p, 0, 0, 0);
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

#endif
