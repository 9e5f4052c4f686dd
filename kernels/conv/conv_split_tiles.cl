/* Weight gradients for GPUs. A work-group sums one part of the pixels for WIDE terms (tap and input
 * channel) by NARROW output channels. A step is DEPTH pixels, and is loaded while the step before
 * it is multiplied. conv_pack adds the parts. Expects CHANNELS_INNER, which sets the order of loads
 * so that neighbouring items read neighbouring cells.
 *
 * Macros: CELL_TYPE, CHANNELS_INNER, DEPTH, DTYPE, EACH, GROUP, LANES, ON_CPU, TWO_D,
 * WIDE_OFFSETS. */
#define PADDING (CHANNELS_INNER ? 8 : 4)
#include "products.h"

#define SHARERS (GROUP / DEPTH) /* of one pixel's loads */
#define TERMS_EACH (WIDE / SHARERS)
#define OUTPUTS_EACH (NARROW / SHARERS)
#define TAP_BITS (DEEP ? 10 : 16)
#define TAP_MASK ((1 << TAP_BITS) - 1)

typedef struct {
    offset shift[TERMS_EACH]; /* from the window's corner to the term's cell */
    int taps[TERMS_EACH];     /* the layers, rows and columns between them, in TAP_BITS each */
    offset first_output, last_output;
    VALUE cells[TERMS_EACH], gradients[OUTPUTS_EACH];
} loader;

INLINE void load_step(loader *l, global const void *in, global const void *out,
                      const clp_conv_arguments *a, offset pixel, offset end) {
    clp_conv_box all = OUTPUT_BOX(a, a->h.output);
    cell at = cell_in_box(pixel, 1, &all, true);
    offset front = at.d * (offset)a->d.stride - (offset)a->d.pad;
    offset top = at.h * (offset)a->h.stride - (offset)a->h.pad;
    offset left = at.w * (offset)a->w.stride - (offset)a->w.pad;
    offset corner = locate(&a->in, at.n, 0, front, top, left),
           height = pixel < end ? a->h.input : 0;
    UNROLLED (i, TERMS_EACH) {
        bool inside =
            (!DEEP || is_inside(front + (l->taps[i] >> TAP_BITS >> TAP_BITS), a->d.input)) &
            is_inside(top + (l->taps[i] >> TAP_BITS & TAP_MASK), height) &
            is_inside(left + (l->taps[i] & TAP_MASK), a->w.input);
        l->cells[i] = inside ? load_element(in, CELL_TYPE, corner + l->shift[i]) : 0;
    }
    offset first = locate(&a->out, at.n, l->first_output, at.d, at.h, at.w);
    offset outputs = pixel < end ? l->last_output + 1 - l->first_output : 0;
    UNROLL
    for (int i = 0; i < NARROW; i += SHARERS)
        l->gradients[i / SHARERS] =
            i < outputs ? load_element(out, CELL_TYPE, first + i * (offset)a->out.c) : 0;
}

PRODUCT_KERNEL conv_split_tiles(CONV_PARAMETERS) {
    local four_values cells[DEPTH * WIDE_PITCH], gradients[DEPTH * NARROW_PITCH];
    int item = get_local_id(0), across = item % WIDE_ITEMS, down = item / WIDE_ITEMS;
    int own_pixel = CHANNELS_INNER ? item / SHARERS : item % DEPTH;
    int sharer = CHANNELS_INNER ? item % SHARERS : item / DEPTH;
    offset terms = depth_taps(&a) * a.h.size * a.w.size * a.in_channels, outputs = a.out_channels;
    offset part = GROUP_NUMBER(GROUP);
    offset first_term = take(&part, (terms + WIDE - 1) / WIDE) * WIDE;
    offset first_output = take(&part, (outputs + NARROW - 1) / NARROW) * NARROW;
    offset group = take(&part, a.groups);
    offset pixels = a.batch * (DEEP ? a.d.output : 1) * a.h.output * a.w.output;
    offset pixel = share_start(pixels, a.packing.parts, part);
    offset end = share_start(pixels, a.packing.parts, part + 1);

    loader l = {.first_output = group * outputs + first_output + sharer,
                .last_output = (group + 1) * outputs - 1};
    UNROLLED (i, TERMS_EACH) {
        offset term = MIN(first_term + sharer + i * SHARERS, terms - 1);
        offset c = group * a.in_channels + take(&term, a.in_channels);
        offset v = take(&term, a.w.size) * (offset)a.w.dilation;
        offset u = (DEEP ? take(&term, a.h.size) : term) * (offset)a.h.dilation;
        offset t = DEEP ? term * (offset)a.d.dilation : 0;
        l.shift[i] = locate(&a.in, 0, c, t, u, v) - (offset)a.in.offset;
        l.taps[i] = (t << TAP_BITS | u) << TAP_BITS | v;
    }
    VALUE sums[EACH][EACH] = {{0}};
    load_step(&l, in, out, &a, pixel + own_pixel, end);
    do {
        UNROLLED (i, TERMS_EACH)
            ((local VALUE *)&cells[own_pixel * WIDE_PITCH])[sharer + i * SHARERS] = l.cells[i];
        UNROLLED (i, OUTPUTS_EACH)
            ((local VALUE *)&gradients[own_pixel * NARROW_PITCH])[sharer + i * SHARERS] =
                l.gradients[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        pixel += DEPTH;
        load_step(&l, in, out, &a, pixel + own_pixel, end);
        add_products(sums, cells + across, gradients + down);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (pixel < end);

    global VALUE *packed = workspace + a.packing.start + part * a.packing.elements;
    UNROLLED (i, EACH * EACH) {
        offset o = first_output + position_of(down, i / EACH, NARROW_ITEMS);
        offset term = first_term + position_of(across, i % EACH, WIDE_ITEMS);
        if (o < outputs && term < terms)
            packed[(group * outputs + o) * terms + term] = sums[i % EACH][i / EACH];
    }
}
