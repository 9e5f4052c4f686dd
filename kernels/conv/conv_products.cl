/* Dense convolution for GPUs, as a matrix product whose columns are never stored. A work-group
 * makes WIDE pixels by NARROW output channels. A step is one tap of DEPTH input channels, and is
 * loaded while the step before it is multiplied. The weights are packed for that order. Expects
 * CHANNELS_INNER, and SHARERS: how many items share a pixel's channels, so that neighbours read
 * neighbouring cells.
 *
 * Macros: ACTIVATION, CELL_TYPE, CHANNELS_INNER, DEPTH, DTYPE, GROUP, LANES, ON_CPU, RESIDUAL,
 * SHARERS, TWO_D, WIDE_OFFSETS. */
#define PADDING 8
#include "products.h"

#define WEIGHT_LOADS ((DEPTH * NARROW + GROUP - 1) / GROUP)

/* What lies at a position in local memory. An item's sums are then `items` apart, and neighbours
 * store neighbouring results. */
INLINE int held_at(int position, int items) {
    return position / 4 % items + (position / 4 / items * 4 + position % 4) * items;
}

/* An item loads a step's cells of SHARERS pixels, and its share of the weights. */
typedef struct {
    offset at[SHARERS], front[SHARERS], top[SHARERS], left[SHARERS];
    offset channel, t, u, v;
    global const VALUE *packed;
    VALUE cells[SHARERS][DEPTH / SHARERS], weights[WEIGHT_LOADS];
} loader;

INLINE void load_step(loader *l, global const void *in, const clp_conv_arguments *a) {
    offset down = l->u * (offset)a->h.dilation, across = l->v * (offset)a->w.dilation;
    offset back = DEEP ? l->t * (offset)a->d.dilation : 0;
    offset shift = l->channel * (offset)a->in.c + back * (offset)a->in.d + down * (offset)a->in.h +
                   across * (offset)a->in.w;
    UNROLLED (p, SHARERS) {
        bool inside = (!DEEP || is_inside(l->front[p] + back, a->d.input)) &
                      is_inside(l->top[p] + down, a->h.input) &
                      is_inside(l->left[p] + across, a->w.input);
        offset left = inside ? (offset)a->in_channels - l->channel : 0;
        UNROLL
        for (int c = 0; c < DEPTH; c += SHARERS)
            l->cells[p][c / SHARERS] =
                c < left ? load_element(in, CELL_TYPE, l->at[p] + shift + c * (offset)a->in.c) : 0;
    }
    UNROLLED (i, WEIGHT_LOADS)
        if (i * GROUP + get_local_id(0) < DEPTH * NARROW)
            l->weights[i] = l->packed[i * GROUP];
    l->packed += DEPTH * NARROW;
    bool next_row = l->v + 1 == (offset)a->w.size,
         next_layer = next_row && l->u + 1 == (offset)a->h.size;
    bool next_chunk = next_layer && (!DEEP || l->t + 1 == (offset)a->d.size);
    l->v = next_row ? 0 : l->v + 1;
    l->u = next_layer ? 0 : l->u + next_row;
    l->t = next_chunk ? 0 : l->t + next_layer;
    l->channel += next_chunk ? DEPTH : 0;
}

INLINE void store_to_local(const loader *l, local VALUE *cells, local VALUE *weights) {
    int item = get_local_id(0);
    UNROLLED (i, DEPTH) {
        int p = i % SHARERS, c = i - p + item % SHARERS;
        cells[c * 4 * WIDE_PITCH + p * (WIDE / SHARERS) + item / SHARERS] =
            l->cells[p][i / SHARERS];
    }
    UNROLLED (i, WEIGHT_LOADS)
        if (i * GROUP + item < DEPTH * NARROW)
            weights[(i * GROUP + item) / NARROW * 4 * NARROW_PITCH + item % NARROW] = l->weights[i];
}

PRODUCT_KERNEL conv_products(CONV_PARAMETERS) {
    local four_values cells[DEPTH * WIDE_PITCH], factors[DEPTH * NARROW_PITCH];
    int item = get_local_id(0);
    offset tile = GROUP_NUMBER(GROUP);
    offset block = take(&tile, a.packing.blocks), group = take(&tile, a.groups);
    offset steps = a.packing.chunks * depth_taps(&a) * a.h.size * a.w.size;
    clp_conv_box all = OUTPUT_BOX(&a, a.h.output);

    loader l = {.channel = item % SHARERS};
    l.packed = workspace + a.packing.start +
               (group * a.packing.blocks + block) * steps * DEPTH * NARROW +
               item / NARROW * NARROW + held_at(item % NARROW, NARROW_ITEMS);
    UNROLLED (p, SHARERS) {
        int pixel = held_at(p * (WIDE / SHARERS) + item / SHARERS, WIDE_ITEMS);
        cell to = cell_in_box(tile * WIDE + pixel, 1, &all, true);
        l.front[p] = to.d * (offset)a.d.stride - (offset)a.d.pad;
        l.top[p] = to.h * (offset)a.h.stride - (offset)a.h.pad;
        l.left[p] = to.w * (offset)a.w.stride - (offset)a.w.pad;
        l.at[p] = locate(&a.in, MIN(to.n, (offset)a.batch - 1), group * a.in_channels, l.front[p],
                         l.top[p], l.left[p]);
    }

    int across = CHANNELS_INNER ? item / NARROW_ITEMS : item % WIDE_ITEMS;
    int down = CHANNELS_INNER ? item % NARROW_ITEMS : item / WIDE_ITEMS;
    VALUE sums[EACH][EACH] = {{0}};
    load_step(&l, in, &a);
    for (offset step = 1; step <= steps; step++) {
        store_to_local(&l, (local VALUE *)cells, (local VALUE *)factors);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step < steps)
            load_step(&l, in, &a);
        add_products(sums, cells + across, factors + down);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    offset first = block * NARROW + down, channel = group * a.out_channels + first;
    offset outputs = (offset)a.out_channels - first;
    VALUE shifts[EACH];
    UNROLLED (j, EACH)
        shifts[j] =
            j * NARROW_ITEMS < outputs ? load_bias(bias, &a, channel + j * NARROW_ITEMS) : 0;
    UNROLLED (i, EACH) {
        cell to = cell_in_box(tile * WIDE + across + i * WIDE_ITEMS, 1, &all, true);
        to.c = channel;
        UNROLLED (j, EACH)
            if (to.n < (offset)a.batch && j * NARROW_ITEMS < outputs)
                finish_cell(out, residual, &a, to, j * NARROW_ITEMS, sums[i][j] + shifts[j]);
    }
}
