/* col2im, as a gather. A work-item finishes one output cell of the target box from a matrix that
 * has a column for each input pixel of a box, and a row for each output channel and tap.
 *
 * Macros: DTYPE, LANES, ON_CPU, WIDE_OFFSETS. */
#include "elements.h"

kernel void conv_col2im(CONV_PARAMETERS) {
    const clp_conv_columns *m = &a.columns;
    const clp_conv_box *box = &m->box;
    cell to = cell_in_box(get_global_id(0), a.out_channels, &m->target, a.channels_inner);
    if (to.n >= m->target.n + m->target.images)
        return;
    offset row_step = m->column_major ? 1 : box->images * box->rows * box->columns;
    offset pixel_step = m->column_major ? m->rows : 1;
    VALUE sum = 0;
    for (offset u = 0; u < a.h.size; u++) {
        offset h = tapped(&a.h, to.h, u);
        for (offset v = 0; h >= 0 && v < a.w.size; v++) {
            offset w = tapped(&a.w, to.w, v);
            if (w < 0)
                continue;
            offset row = (to.c * a.h.size + u) * a.w.size + v;
            offset pixel = ((to.n - box->n) * box->rows + h - box->h) * box->columns + w - box->w;
            sum += workspace[m->start + row * row_step + pixel * pixel_step];
        }
    }
    offset channel = m->group * a.out_channels + to.c;
    store_element(out, a.out.type, locate(&a.out, to.n, channel, to.h, to.w),
                  sum + load_bias(bias, &a, channel), a.accumulate);
}
