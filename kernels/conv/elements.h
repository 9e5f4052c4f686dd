/* Single elements of any floating-point type, and where taps fall. Expects what types.h does, with
 * VALUE the type of sums, and may be given:
 *   CELL_TYPE  the type of `in` and `out`, which is otherwise read at run time
 *   TWO_D      there is no depth axis
 *   RESIDUAL   there is a residual */
#ifndef CLP_KERNELS_CONV_ELEMENTS_H
#define CLP_KERNELS_CONV_ELEMENTS_H

#include "../lib/epilogue.h"
#include "arguments.h"

/* One program on one device fuses the same operations on every run. */
#pragma OPENCL FP_CONTRACT ON

#define CONV_PARAMETERS                                                                            \
    global const void *in, global void *out, global void *weights, global const void *bias,        \
        global const void *residual, global VALUE *workspace, const clp_conv_arguments a

#ifdef TWO_D
#define DEEP 0
#else
#define DEEP 1
#endif

#ifndef RESIDUAL
#define RESIDUAL 0
#endif

#ifdef CELL_TYPE
#define TYPE_OF(view) CELL_TYPE
#else
#define TYPE_OF(view) (view)->type
#endif

INLINE VALUE load_element(global const void *data, int type, offset at) {
#if DTYPE == TYPE_FLOAT64
    if (type == TYPE_FLOAT64)
        return ((global const double *)data)[at];
#endif
    if (type == TYPE_FLOAT32)
        return ((global const float *)data)[at];
    if (type == TYPE_FLOAT16)
        return vload_half(at, (global const half *)data);
    return as_float((uint)((global const ushort *)data)[at] << 16);
}

/* Rounds to an odd last bit, after which rounding to 16 bits is as if from the sum itself. */
INLINE float nearly(VALUE sum) {
    float rounded = (float)sum;
    if (DTYPE != TYPE_FLOAT64 || rounded == sum)
        return rounded;
    return as_float((as_uint(rounded) - (fabs(rounded) > fabs(sum))) | 1u);
}

INLINE void store_element(global void *data, int type, offset at, VALUE sum, bool accumulate) {
    if (accumulate)
        sum += load_element(data, type, at);
    if (type == TYPE_FLOAT64) {
        ((global VALUE *)data)[at] = sum;
    } else if (type == TYPE_FLOAT32) {
        ((global float *)data)[at] = (float)sum;
    } else if (type == TYPE_FLOAT16) {
        vstore_half_rte(nearly(sum), at, (global half *)data);
    } else {
        uint bits = as_uint(nearly(sum));
        ((global ushort *)data)[at] =
            (isnan(sum) ? bits : bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
    }
}

INLINE offset locate(const clp_conv_view *view, offset n, offset c, offset d, offset h, offset w) {
    return (offset)view->offset + n * (offset)view->n + c * (offset)view->c +
           (DEEP ? d * (offset)view->d : 0) + h * (offset)view->h + w * (offset)view->w;
}

INLINE offset locate_weight(const clp_conv_view *view, offset group, offset o, offset c, offset t,
                            offset u, offset v) {
    return locate(view, o, c, t, u, v) + group * (offset)view->group;
}

INLINE VALUE load_cell(global const void *data, const clp_conv_view *view, offset n, offset c,
                       offset d, offset h, offset w) {
    return load_element(data, TYPE_OF(view), locate(view, n, c, d, h, w));
}

INLINE VALUE load_bias(global const void *bias, const clp_conv_arguments *a, offset channel) {
    return a->bias.end ? load_element(bias, a->bias.type, locate(&a->bias, 0, channel, 0, 0, 0))
                       : 0;
}

typedef struct {
    offset n, c, d, h, w;
} cell;

#if LANES == 1
/* Stores an output's sum in the channel `more` after the cell's, through the epilogue. */
INLINE void finish_cell(global void *out, global const void *residual, const clp_conv_arguments *a,
                        cell to, offset more, VALUE sum) {
    if (RESIDUAL)
        sum += load_cell(residual, &a->residual, to.n, to.c + more, to.d, to.h, to.w);
    store_element(out, TYPE_OF(&a->out),
                  locate(&a->out, to.n, to.c, to.d, to.h, to.w) + more * (offset)a->out.c,
                  activate(sum, open_activation(&a->epilogue)), a->accumulate);
}
#endif

/* The outputs, with `rows` in place of the height. */
#define OUTPUT_BOX(a, rows)                                                                        \
    { 0, 0, 0, 0, (a)->batch, DEEP ? (a)->d.output : 1, rows, (a)->w.output }

INLINE offset volume(const clp_conv_box *box) {
    return box->images * box->layers * box->rows * box->columns;
}

INLINE cell cell_in_box(offset number, offset channels, const clp_conv_box *box,
                        bool channels_inner) {
    cell found;
    if (channels_inner)
        found.c = take(&number, channels);
    found.w = box->w + take(&number, box->columns);
    found.h = box->h + take(&number, box->rows);
    found.d = DEEP ? box->d + take(&number, box->layers) : 0;
    if (!channels_inner)
        found.c = take(&number, channels);
    found.n = box->n + number;
    return found;
}

/* The input cell at a position, or a negative number in the padding and between cells. */
INLINE offset cell_at(offset position, offset spacing, offset cells) {
    offset found = spacing == 1 ? position : position % spacing ? -1 : position / spacing;
    return found < cells ? found : -1;
}

INLINE offset tapped(const clp_conv_axis *axis, offset i, offset u) {
    return cell_at(i * (offset)axis->stride - (offset)axis->pad + u * (offset)axis->dilation,
                   axis->spacing, axis->input);
}

/* The depth axis, which TWO_D compiles away. */
INLINE offset depth_taps(const clp_conv_arguments *a) {
    return DEEP ? a->d.size : 1;
}

INLINE offset tapped_layer(const clp_conv_arguments *a, offset d, offset t) {
    return DEEP ? tapped(&a->d, d, t) : 0;
}

/* The pixel or channel at a position of a GPU's tile. An item's sums are then `items` apart, and
 * neighbours store neighbouring results. */
INLINE int held_at(int position, int items) {
    return position / 4 % items + (position / 4 / items * 4 + position % 4) * items;
}

/* Share number `part` of `total` things starts here. Shares differ by one at most. */
INLINE offset share_start(offset total, offset parts, offset part) {
    return total / parts * part + total % parts * part / parts;
}

#endif
