/* col2im, as a gather. A work-item finishes one output cell of the target box from a matrix that
 * has a column for each input pixel of a box, and a row for each output channel and tap.
 *
 * Macros: ACTIVATION, DTYPE, LANES, ON_CPU, RESIDUAL, TWO_D, WIDE_OFFSETS. */
#include "elements.h"

kernel void conv_col2im(CONV_PARAMETERS) {
    const clp_conv_columns *m = &a.columns;
    const clp_conv_box *box = &m->box;
    cell to = cell_in_box(get_global_id(0), a.out_channels, &m->target, a.channels_inner);
    if (to.n >= m->target.n + m->target.images)
        return;
    offset row_step = m->column_major ? 1 : volume(box), pixel_step = m->column_major ? m->rows : 1;
    VALUE sum = 0;
    for (offset t = 0; t < depth_taps(&a); t++) {
        offset d = tapped_layer(&a, to.d, t), layer = (to.n - box->n) * box->layers + d - box->d;
        for (offset u = 0; d >= 0 && u < a.h.size; u++) {
            offset h = tapped(&a.h, to.h, u);
            for (offset v = 0; h >= 0 && v < a.w.size; v++) {
                offset w = tapped(&a.w, to.w, v);
                if (w < 0)
                    continue;
                offset row = ((to.c * depth_taps(&a) + t) * a.h.size + u) * a.w.size + v;
                offset pixel = (layer * box->rows + h - box->h) * box->columns + w - box->w;
                sum += workspace[m->start + row * row_step + pixel * pixel_step];
            }
        }
    }
    to.c += m->group * a.out_channels;
    finish_cell(out, residual, &a, to, 0, sum + load_bias(bias, &a, to.c));
}
