/* Dense convolution for GPUs, as a matrix product whose columns are never stored. A work-group
 * makes WIDE pixels by NARROW output channels. A step is one tap of DEPTH input channels, and is
 * loaded while the step before it is multiplied. The weights are packed for that order. Expects
 * CHANNELS_INNER, and:
 *   SHARERS       how many items share a pixel's channels, so that neighbours read neighbours
 *   VECTOR_LOADS  an item's four channels are adjacent and aligned
 *   SPACED        some axis has a spacing. A work-group's pixels are then all of one phase
 *
 * Macros: ACTIVATION, CELL_TYPE, CHANNELS_INNER, DEPTH, DTYPE, EACH, GROUP, LANES, ON_CPU,
 * RESIDUAL, SHARERS, SPACED, TWO_D, VECTOR_LOADS, WIDE_OFFSETS. */
#define PADDING 8
#include "products.h"

#define RUN (DEPTH / SHARERS) /* of an item's channels */
#define STEP_FOURS (DEPTH * NARROW / 4)
#define WEIGHT_LOADS ((STEP_FOURS + GROUP - 1) / GROUP)
#define IF_SPACED(step) (SPACED ? (offset)(step) : 1)

/* Every spacing-th output from `first` on uses the same taps. The first of those meets `cell`. */
typedef struct {
    offset first, outputs, tap, taps, cell;
} phase;

INLINE void take_phase(phase *p, const clp_conv_axis *axis, offset *number) {
    offset spacing = IF_SPACED(axis->spacing), size = axis->size, step = IF_SPACED(axis->tap_step);
    p->first = SPACED ? take(number, MIN(spacing, (offset)axis->output)) : 0;
    p->outputs = ((offset)axis->output + spacing - 1) / spacing;
    offset position = p->first - (offset)axis->pad;
    for (p->tap = 0; p->tap < size && position % spacing; p->tap++)
        position += (offset)axis->dilation;
    p->taps = (size - p->tap + step - 1) / step;
    p->cell = position / spacing;
}

/* An item loads a step's cells of SHARERS pixels, and its share of the weights. */
typedef struct {
    phase d, h, w;
    offset at[SHARERS], front[SHARERS], top[SHARERS], left[SHARERS];
    offset chunk, t, u, v;
    global const four_values *packed;
    VALUE cells[SHARERS][RUN];
    four_values weights[WEIGHT_LOADS];
} loader;

/* Zeros from the `count`-th on. */
INLINE void load_run(VALUE *to, global const void *in, offset at, offset step, offset count) {
#if VECTOR_LOADS
    float4 four = 0;
    if (count > 0 && CELL_TYPE == TYPE_FLOAT32)
        four = *(global const float4 *)((global const float *)in + at);
    else if (count > 0 && CELL_TYPE == TYPE_FLOAT16)
        four = vloada_half4(0, (global const half *)in + at);
    else if (count > 0)
        four = as_float4(convert_uint4(*(global const ushort4 *)((global const ushort *)in + at))
                         << 16);
    to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
#else
    UNROLLED (c, RUN)
        to[c] = c < count ? load_element(in, CELL_TYPE, at + c * step) : 0;
#endif
}

INLINE void load_step(loader *l, global const void *in, const clp_conv_arguments *a) {
    offset down = l->u * (offset)a->h.cell_step, across = l->v * (offset)a->w.cell_step;
    offset back = DEEP ? l->t * (offset)a->d.cell_step : 0;
    offset channel = l->chunk * DEPTH + (int)get_local_id(0) % SHARERS * RUN;
    offset shift = channel * (offset)a->in.c + back * (offset)a->in.d + down * (offset)a->in.h +
                   across * (offset)a->in.w;
    UNROLLED (p, SHARERS) {
        bool inside = (!DEEP || is_inside(l->front[p] + back, a->d.input)) &
                      is_inside(l->top[p] + down, a->h.input) &
                      is_inside(l->left[p] + across, a->w.input);
        load_run(l->cells[p], in, l->at[p] + shift, a->in.c,
                 inside ? (offset)a->in_channels - channel : 0);
    }
    offset step =
        l->chunk * depth_taps(a) + (DEEP ? l->d.tap + l->t * IF_SPACED(a->d.tap_step) : 0);
    step = step * (offset)a->h.size + l->h.tap + l->u * IF_SPACED(a->h.tap_step);
    step = step * (offset)a->w.size + l->w.tap + l->v * IF_SPACED(a->w.tap_step);
    global const four_values *packed = l->packed + (size_t)step * STEP_FOURS;
    UNROLLED (i, WEIGHT_LOADS)
        l->weights[i] = packed[MIN(i * GROUP + (int)get_local_id(0), STEP_FOURS - 1)];
    bool next_row = l->v + 1 == l->w.taps, next_layer = next_row && l->u + 1 == l->h.taps;
    bool next_chunk = next_layer && (!DEEP || l->t + 1 == l->d.taps);
    l->v = next_row ? 0 : l->v + 1;
    l->u = next_layer ? 0 : l->u + next_row;
    l->t = next_chunk ? 0 : l->t + next_layer;
    l->chunk += next_chunk;
}

/* Sharers store to neighbouring rows of local memory, which lie in different banks. */
INLINE int row_of(int channel) {
    return DEPTH % 4 ? channel : channel % 4 * (DEPTH / 4) + channel / 4;
}

INLINE void store_to_local(const loader *l, local VALUE *cells, local four_values *weights) {
    int item = get_local_id(0);
    UNROLLED (i, DEPTH) {
        int row = row_of(item % SHARERS * RUN) + row_of(i % RUN);
        cells[row * 4 * WIDE_PITCH + i / RUN * (WIDE / SHARERS) + item / SHARERS] =
            l->cells[i / RUN][i % RUN];
    }
    UNROLLED (i, WEIGHT_LOADS) {
        int four = i * GROUP + item;
        if (four < STEP_FOURS)
            weights[row_of(four / (NARROW / 4)) * NARROW_PITCH + four % (NARROW / 4)] =
                l->weights[i];
    }
}

PRODUCT_KERNEL conv_products(CONV_PARAMETERS) {
    local four_values cells[DEPTH * WIDE_PITCH], factors[DEPTH * NARROW_PITCH];
    int item = get_local_id(0);
    offset tile = GROUP_NUMBER(GROUP);
    offset block = take(&tile, a.packing.blocks), group = take(&tile, a.groups);
    loader l;
    l.chunk = l.t = l.u = l.v = 0;
    take_phase(&l.w, &a.w, &tile);
    take_phase(&l.h, &a.h, &tile);
    if (DEEP)
        take_phase(&l.d, &a.d, &tile);
    else
        l.d.first = l.d.tap = l.d.cell = 0, l.d.outputs = l.d.taps = 1;
    offset steps = (offset)a.packing.chunks * l.d.taps * l.h.taps * l.w.taps;
    clp_conv_box all = {0, 0, 0, 0, a.batch, l.d.outputs, l.h.outputs, l.w.outputs};

    l.packed = (global const four_values *)(workspace + a.packing.start) +
               (group * a.packing.blocks + block) * a.packing.chunks * depth_taps(&a) * a.h.size *
                   a.w.size * STEP_FOURS;
    UNROLLED (p, SHARERS) {
        int pixel = held_at(p * (WIDE / SHARERS) + item / SHARERS, WIDE_ITEMS);
        cell to = cell_in_box(tile * WIDE + pixel, 1, &all, true);
        l.front[p] = to.d * (offset)a.d.stride + l.d.cell;
        l.top[p] = to.h * (offset)a.h.stride + l.h.cell;
        l.left[p] = to.w * (offset)a.w.stride + l.w.cell;
        l.at[p] = locate(&a.in, MIN(to.n, (offset)a.batch - 1), group * a.in_channels, l.front[p],
                         l.top[p], l.left[p]);
    }

    int across = CHANNELS_INNER ? item / NARROW_ITEMS : item % WIDE_ITEMS;
    int down = CHANNELS_INNER ? item % NARROW_ITEMS : item / WIDE_ITEMS;
    VALUE sums[EACH][EACH] = {{0}};
    if (steps > 0) {
        load_step(&l, in, &a);
        do {
            store_to_local(&l, (local VALUE *)cells, factors);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (--steps > 0)
                load_step(&l, in, &a);
            add_products(sums, cells + across, factors + down);
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (steps > 0);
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
        to.d = to.d * IF_SPACED(a.d.spacing) + l.d.first;
        to.h = to.h * IF_SPACED(a.h.spacing) + l.h.first;
        to.w = to.w * IF_SPACED(a.w.spacing) + l.w.first;
        bool exists = to.n < (offset)a.batch &&
                      (!SPACED || (to.d < (offset)a.d.output && to.h < (offset)a.h.output &&
                                   to.w < (offset)a.w.output));
        UNROLLED (j, EACH)
            if (exists && j * NARROW_ITEMS < outputs)
                finish_cell(out, residual, &a, to, j * NARROW_ITEMS, sums[i][j] + shifts[j]);
    }
}
