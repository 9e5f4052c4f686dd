/* im2col. A work-item writes one element of a matrix that has a column for each window of a box,
 * and a row for each tap and input channel of a group.
 *
 * Macros: DTYPE, LANES, ON_CPU, TWO_D, WIDE_OFFSETS. */
#include "elements.h"

kernel void conv_im2col(CONV_PARAMETERS) {
    const clp_conv_columns *m = &a.columns;
    offset number = get_global_id(0), pixels = volume(&m->box);
    if (number >= pixels * m->rows)
        return;
    offset rest = number, inner = take(&rest, m->column_major ? m->rows : pixels);
    offset row = m->column_major ? inner : rest;
    cell window = cell_in_box(m->column_major ? rest : inner, 1, &m->box, true);
    offset c = m->group * a.in_channels + take(&row, a.in_channels);
    offset w = tapped(&a.w, window.w, take(&row, a.w.size));
    offset h = tapped(&a.h, window.h, DEEP ? take(&row, a.h.size) : row),
           d = tapped_layer(&a, window.d, row);
    workspace[m->start + number] =
        d >= 0 && h >= 0 && w >= 0 ? load_cell(in, &a.in, window.n, c, d, h, w) : 0;
}
