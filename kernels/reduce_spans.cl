/* A block is one output. Lanes run along the rows of its window, a run-time value without dilation
 * along them, and are joined at the end. For wide, adaptive and global windows on CPUs. */
#include "common/reduce.h"
#include "common/walk.h"

INLINE void process(const call *whole, place p) {
    box b = box_at(whole, p);
    call near = anchored(whole, cell_of(whole, p, &b, 0, 0, 0), p);
    const call *k = &near;
    fold f = start_fold(k, first_code(k, &b));
    if (COMPARES_WITH_Y)
        f.y = comparable(k, load(&k->y, p, one_element()));
    ints lane_codes = LANE_NUMBERS * INTS(k->w.code);
    carries carried = no_carries();
    for (offset d = b.d.real.first; d < b.d.real.end; d++) {
        ROLLED
        for (offset h = b.h.real.first; h < b.h.real.end; h++) {
            place cell = cell_of(k, p, &b, d, h, 0);
            offset end = b.w.start + b.w.real.end;
            ROLLED
            for (offset w = b.w.real.first; w < b.w.real.end; w += LANES) {
                cell.w = b.w.start + w;
                fetch_ahead(&k->in, cell);
                values v = load_padded(&k->in, cell, end, NEUTRAL);
                fold_cell(k, &f, v, COMPARES_WITH_Y ? load_padded(&k->x, cell, end, 0) : v,
                          INTS(code_of(k, d, h, w)) + lane_codes);
                count_term(&f, &carried);
            }
        }
    }
    add_carries(&f, &carried);
    join_folds(k, &f, f.value.s89abcdef01234567, f.code.s89abcdef01234567);
    join_folds(k, &f, f.value.s45670123cdef89ab, f.code.s45670123cdef89ab);
    join_folds(k, &f, f.value.s23016745ab89efcd, f.code.s23016745ab89efcd);
    join_folds(k, &f, f.value.s1032547698badcfe, f.code.s1032547698badcfe);
    finish_box(k, f, p, &b, 1);
}

WALKING_KERNEL(reduce_spans)
