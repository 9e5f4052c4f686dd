/* A kernel's arguments, unpacked. Whatever the host defines replaces its run-time value, so the
 * same functions serve general and specialised kernels. Expects:
 *   REDUCTION                       what to compute, a REDUCE_ or BACKWARD_ constant
 *   ALONG_W, ALONG_C           1 for the axis that lanes run along; its strides are all 1
 * and takes, optionally:
 *   SIZE_, STRIDE_, DILATION_  each for H and W
 *   PAD_W
 *   TWO_D                      there is no depth axis
 *   TILED                      the windows cover the input exactly once
 *   GLOBAL                     and there is one of them
 *   QUANTIZED                  the average is of quantised bytes
 *   INDEX_TYPE, WINDOW_LOCAL, NAN_RULE */
#ifndef CLP_KERNELS_CALL_H
#define CLP_KERNELS_CALL_H

#include "arguments.h"

#include "../lib/epilogue.h"

#ifndef QUANTIZED
#define QUANTIZED 0
#endif

/* Along rows, a cell's few channels may lie side by side. CELLS of a row then fill a vector, and
 * any lanes left over are idle. */
#ifndef CELL_LANES
#define CELL_LANES 1
#endif
#define CELLS (ALONG_W ? LANES / CELL_LANES : 1)
#define LANE_CELLS (ALONG_W ? LANE_NUMBERS / CELL_LANES : INTS(0))

#define PREFETCH_BYTES 5760
#define FURTHEST_PREFETCH (512 * 1024)

#define STREAM_PIECE STREAM_PIECE_OF(REDUCTION, STORED_BYTES)

typedef struct {
    offset n, c, d, h, w;
} place;

typedef struct {
    global stored *data;
    offset start, first, end;
    place origin, strides; /* `start` is the element at `origin` */
    long ahead;            /* bytes from a load to its prefetch */
    int zero_point;        /* which loads take away */
} tensor;

/* A quantised cell is then 0 where it stands for zero, as padding is. */
#if QUANTIZED
#define LESS_ZERO_POINT(t, v) ((v) - (t)->zero_point)
#else
#define LESS_ZERO_POINT(t, v) (v)
#endif

typedef struct {
    offset input, output, size, stride, dilation, pad, counted_first, counted_end;
    offset code; /* what one tap adds to an index */
    long spacing_bits;
} axis;

typedef struct {
    tensor in, out, indices, x, y, ggx, ggy;
    axis d, h, w;
    clp_coding coding, new_coding;
    offset channels, bands;
    place tile;
    long divisor;
    bool exact_reciprocal;
    VALUE reciprocal;
    VALUE lp_scale, lp_power;
    activation epilogue;
    float ratio;
    int output_zero_point, nan_rule;
    bool has_output, lp_absolute, accumulate, unrounded, flat;
    int streaming;
} call;

/* `restrict` would let a compiler move accesses across the barriers that order them. */
#ifdef SHARES_OUTPUT
#define UNSHARED
#else
#define UNSHARED restrict
#endif

/* The scatters use ggx as scratch. */
#define POOL_PARAMETERS                                                                            \
    global const stored *restrict in, global stored *UNSHARED out, global uchar *restrict indices, \
        global const stored *restrict x, global const stored *restrict y,                          \
        global stored *UNSHARED ggx, global const stored *restrict ggy,                            \
        const clp_pool_arguments arguments
#define POOL_NAMES in, out, indices, x, y, ggx, ggy, arguments
#define OPEN_CALL() open_call(in, out, indices, x, y, ggx, ggy, &arguments)

INLINE void set_place(place *to, place from) {
    to->n = from.n, to->c = from.c, to->d = from.d, to->h = from.h, to->w = from.w;
}

INLINE tensor open_tensor(global const void *data, const clp_view *view) {
    const clp_steps *s = &view->steps;
    return (tensor){
        (global stored *)data, s->offset,
        view->first,           view->end,
        {0, 0, 0, 0, 0},       {s->n, ALONG_C ? 1 : s->c, s->d, s->h, ALONG_W ? CELL_LANES : s->w},
        PREFETCH_BYTES,        0};
}

INLINE axis open_axis(const clp_pool_axis *a) {
    return (axis){a->input, a->output,        a->size,        a->stride, a->dilation,
                  a->pad,   a->counted_first, a->counted_end, 0,         a->spacing_bits};
}

INLINE clp_coding open_coding(const clp_coding *c) {
    const clp_steps *s = &c->steps;
    return (clp_coding){
        {s->offset, s->n, s->c, s->d, s->h, s->w}, c->type, c->window_local, c->none};
}

INLINE void make_unit_axis(axis *a) {
    a->input = a->output = a->size = a->stride = a->dilation = a->counted_end = 1;
    a->pad = a->counted_first = a->code = 0;
}

INLINE void apply_definitions(call *k) {
#ifdef SIZE_W
    k->h.size = SIZE_H;
    k->h.stride = STRIDE_H;
    k->h.dilation = DILATION_H;
    k->w.size = SIZE_W;
    k->w.stride = STRIDE_W;
    k->w.dilation = DILATION_W;
#endif
#ifdef TILED
    k->d.dilation = k->h.dilation = k->w.dilation = 1;
    k->divisor = k->divisor ? k->divisor : 1; /* it is never 0 here, and so the compiler knows */
#endif
#ifdef PAD_W
    k->w.pad = PAD_W;
#endif
#ifdef TWO_D
    make_unit_axis(&k->d);
#endif
#ifdef INDEX_TYPE
    k->coding.type = INDEX_TYPE;
    k->coding.window_local = WINDOW_LOCAL;
#endif
#ifdef NAN_RULE
    k->nan_rule = NAN_RULE;
#endif
}

INLINE call open_call(global const stored *in, global stored *out, global uchar *indices,
                      global const stored *x, global const stored *y, global const stored *ggx,
                      global const stored *ggy, const clp_pool_arguments *a) {
    bool exact_reciprocal = IS_FLOAT && a->divisor > 0 && !(a->divisor & (a->divisor - 1));
    bool may_accumulate = (REDUCTION != REDUCE_MAX) & (REDUCTION != REDUCE_LP) &
                          (REDUCTION != BACKWARD_ASSIGN) & !QUANTIZED & !ACTIVATION;
    bool may_widen = (REDUCTION == REDUCE_SUM) & !IS_FLOAT & !QUANTIZED;
    call k = {
        .in = open_tensor(in, &a->views[SLOT_IN]),
        .out = open_tensor(out, &a->views[SLOT_OUT]),
        .indices = open_tensor(indices, &a->views[SLOT_INDICES]),
        .x = open_tensor(x, &a->views[SLOT_X]),
        .y = open_tensor(y, &a->views[SLOT_Y]),
        .ggx = open_tensor(ggx, &a->views[SLOT_GGX]),
        .ggy = open_tensor(ggy, &a->views[SLOT_GGY]),
        .d = open_axis(&a->d),
        .h = open_axis(&a->h),
        .w = open_axis(&a->w),
        .coding = open_coding(&a->coding),
        .new_coding = open_coding(&a->new_coding),
        .channels = a->channels,
        .bands = a->bands,
        .tile = {0, a->tile_channels, 0, a->tile_height, a->tile_width},
        .divisor = a->divisor,
        .exact_reciprocal = exact_reciprocal,
        .reciprocal = exact_reciprocal ? 1 / (VALUE)a->divisor : 0,
        .lp_scale = a->lp_scale,
#if DTYPE == TYPE_FLOAT64
        .lp_power = as_double(a->lp_power_bits),
#else
        .lp_power = as_float((int)a->lp_power_bits),
#endif
        .epilogue = open_activation(&a->epilogue),
        .ratio = a->divisor < 0 ? -a->scalars.ratio : a->scalars.ratio,
        .output_zero_point = a->scalars.output_zero_point,
        .nan_rule = a->nan_rule,
        .has_output = REDUCTION != REDUCE_MAX || a->views[SLOT_OUT].end,
        .lp_absolute = a->lp_absolute,
        .accumulate = may_accumulate && a->accumulate,
        .unrounded = (may_widen | (REDUCTION == REDUCE_LP_DOT)) && a->unrounded,
        .flat = a->flat,
        .streaming = a->streaming,
    };
    k.in.zero_point = QUANTIZED ? a->scalars.zero_point : 0;
    /* Only here is the address known: wrapped host memory may start anywhere. */
    while (CLANG_VECTORS && (size_t)out & (k.streaming - 1) && k.streaming)
        k.streaming = k.streaming > STREAM_PIECE ? STREAM_PIECE : 0;
    apply_definitions(&k);
    bool local_codes = k.coding.window_local;
    k.w.code = local_codes ? 1 : k.coding.steps.w * k.w.dilation;
    k.h.code = local_codes ? k.w.size : k.coding.steps.h * k.h.dilation;
    k.d.code = local_codes ? k.w.size * k.h.size : k.coding.steps.d * k.d.dilation;
    return k;
}

INLINE offset locate(const tensor *t, place p) {
    const place *from = &t->origin, *step = &t->strides;
    return t->start + (p.n - from->n) * step->n + (p.c - from->c) * step->c +
           (p.d - from->d) * step->d + (p.h - from->h) * step->h + (p.w - from->w) * step->w;
}

/* Hides where a pointer or a loop's counter comes from. A CPU compiler otherwise keeps a copy of it
 * for every address that depends on it, and steps them all on the stack. */
#if CLANG_VECTORS && (defined(__x86_64__) || defined(__aarch64__))
#define OBSCURE(variable) HIDE("+r", variable)
#else
#define OBSCURE(variable)
#endif

INLINE offset obscured(offset number) {
    OBSCURE(number);
    return number;
}

/* Makes `origin` the tensor's element 0, so that a block's addresses are one pointer plus offsets
 * that never change. */
INLINE void anchor(tensor *t, place origin, offset element_bytes) {
    offset shift = locate(t, origin);
    t->data = (global stored *)((global char *)t->data + (long)shift * element_bytes);
    OBSCURE(t->data);
    t->start = 0;
    t->first -= shift;
    t->end -= shift;
    set_place(&t->origin, origin);
}

INLINE offset index_bytes(long type) {
    return type == TYPE_UINT8 ? 1 : type == TYPE_UINT16 ? 2 : type == TYPE_INT32 ? 4 : 8;
}

INLINE void anchor_pooled(call *k, place p) {
    if (REDUCTION < BACKWARD_SUM)
        anchor(&k->out, p, k->unrounded ? VALUE_BYTES : STORED_BYTES);
    else
        anchor(&k->in, p, STORED_BYTES);
    anchor(&k->indices, p, index_bytes(k->coding.type));
    anchor(&k->y, p, STORED_BYTES);
    anchor(&k->ggy, p, VALUE_BYTES);
}

/* A copy of the call for a block near these places on the full-size and the pooled side. */
INLINE call anchored(const call *k, place full, place pooled) {
    call near = COPY(*k);
    if (REDUCTION < BACKWARD_SUM)
        anchor(&near.in, full, STORED_BYTES);
    else
        anchor(&near.out, full, STORED_BYTES);
    anchor(&near.x, full, STORED_BYTES);
    anchor(&near.ggx, full, STORED_BYTES);
    anchor_pooled(&near, pooled);
    return near;
}

/* Where the vector of channels starts that would at `c`. Unless RAGGED, all vectors are whole, and
 * the second overlaps the first as far as it must. One work-item has both. */
INLINE offset backed_up(const call *k, offset c) {
    return RAGGED ? c : MAX(c - (-k->channels & (LANES - 1)), 0);
}

/* The same plane as `p`, at other coordinates. */
INLINE place moved(place p, offset d, offset h, offset w) {
    place q = {p.n, p.c, d, h, w};
    return q;
}

#endif
