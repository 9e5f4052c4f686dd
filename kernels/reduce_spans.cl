/* A block is one output. Lanes run along the rows of its window, a run-time value without dilation
 * along them, and are joined at the end. For wide, adaptive and global windows on CPUs. */
#include "common/reduce.h"
#include "common/walk.h"

INLINE void process(const call *k, place p) {
    box b = box_at(k, p);
    fold f = start_fold(k, first_code(k, &b));
    if (COMPARES_WITH_Y)
        f.y = comparable(k, load_one(&k->y, p));
    ints lane_codes = LANE_NUMBERS * INTS(k->w.code);
    for (offset d = b.d.real.first; d < b.d.real.end; d++)
        for (offset h = b.h.real.first; h < b.h.real.end; h++) {
            offset w = b.w.real.first;
            for (; w + LANES <= b.w.real.end; w += LANES) {
                place cell = moved(p, b.d.start + d * k->d.dilation, b.h.start + h * k->h.dilation,
                                   b.w.start + w);
                values v = load(&k->in, cell, ALL_LANES);
                fold_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, cell, ALL_LANES) : v,
                          INTS(code_of(k, d, h, w)) + lane_codes);
            }
            if (w < b.w.real.end) {
                place cell = moved(p, b.d.start + d * k->d.dilation, b.h.start + h * k->h.dilation,
                                   b.w.start + w);
                values v = LANE_NUMBERS < INTS(b.w.real.end - w) ? load(&k->in, cell, SOME_LANES)
                                                                 : VALUES(NEUTRAL);
                fold_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, cell, SOME_LANES) : v,
                          INTS(code_of(k, d, h, w)) + lane_codes);
            }
        }
    join_folds(k, &f, f.value.s89abcdef01234567, f.code.s89abcdef01234567);
    join_folds(k, &f, f.value.s45670123cdef89ab, f.code.s45670123cdef89ab);
    join_folds(k, &f, f.value.s23016745ab89efcd, f.code.s23016745ab89efcd);
    join_folds(k, &f, f.value.s1032547698badcfe, f.code.s1032547698badcfe);
    finish_box(k, f, p, &b, 1);
}

WALKING_KERNEL(reduce_spans)
