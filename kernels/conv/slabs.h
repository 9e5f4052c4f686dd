/* On CPUs, moves a slab of weights between their tensor and a work-item's slice, where it is packed
 * as arguments.h says. Done just before the slab is used, that costs no trip to memory. */
#ifndef CLP_KERNELS_CONV_SLABS_H
#define CLP_KERNELS_CONV_SLABS_H

#include "lookahead.h"

#define VALUE_TYPE (VALUE_BYTES == 8 ? TYPE_FLOAT64 : TYPE_FLOAT32)

/* A slab is a block's weights for a chunk of input channels at one tap of the depth. */
INLINE offset count_slabs(const clp_conv_arguments *a) {
    return a->packing.chunks * a->d.size;
}

typedef struct {
    offset at, outputs, channels;
} slab_place;

/* Slabs are numbered by group, block, chunk and tap. */
INLINE slab_place find_slab(const clp_conv_arguments *a, offset number) {
    const clp_conv_packing *p = &a->packing;
    offset t = take(&number, a->d.size), c = take(&number, p->chunks) * p->chunk;
    offset o = take(&number, p->blocks) * p->block;
    return (slab_place){locate_weight(&a->weights, number, o, c, t, 0, 0),
                        MIN(p->block, a->out_channels - o), MIN(p->chunk, a->in_channels - c)};
}

/* From one tap to the next in row-major order, or 0 if that varies. */
INLINE offset tap_step_of(const clp_conv_arguments *a) {
    const clp_conv_view *w = &a->weights;
    return a->w.size == 1 ? w->h : a->h.size == 1 || w->h == w->w * a->w.size ? w->w : 0;
}

INLINE lookahead look_to_slab(global const void *weights, const clp_conv_arguments *a,
                              offset number, offset steps) {
    const clp_conv_view *w = &a->weights;
    slab_place s = find_slab(a, number);
    offset taps = a->h.size * a->w.size, step = tap_step_of(a);
    offset bytes = w->type == TYPE_FLOAT64 ? 8 : w->type == TYPE_FLOAT32 ? 4 : 2;
    size_t first = (size_t)weights + (s.at + MIN(step, 0) * (taps - 1)) * bytes;
    step = MAX(step, -step);
    /* The axis that is adjacent in memory, then the next, then the last. */
    bool by_outputs = w->n == 1 || (step == 1 && w->n == taps);
    offset near = by_outputs ? s.outputs : s.channels, far = by_outputs ? s.channels : s.outputs;
    offset near_step = by_outputs ? w->n : w->c;
    bool taps_inner = step == 1;
    return spread(first, bytes, taps_inner ? taps : near, taps_inner ? near : taps,
                  taps_inner ? near_step : step, taps_inner || near_step == 1 ? far : 0,
                  by_outputs ? w->c : w->n, steps);
}

/* The first `count` lanes from elements `step` apart, and zeros. */
ROUTINE void load_weights(global const void *data, const clp_conv_view *view, offset at,
                          offset step, offset count, values *to) {
    value_lanes v = {VALUES(0)};
    if (step != 1 || at + LANES > view->end || view->type == TYPE_FLOAT64) {
        ROLLED
        for (int i = 0; i < MIN(count, LANES); i++)
            v.lane[i] = load_element(data, view->type, at + i * step);
    } else if (view->type == TYPE_FLOAT32) {
        v.all = CONVERT(VALUE, GET(float, (global const float *)data + at));
    } else {
        ushort16 bits = GET(ushort, (global const ushort *)data + at);
        v.all =
            CONVERT(VALUE, view->type == TYPE_FLOAT16 ? from_float16(bits) : from_bfloat16(bits));
    }
    *to = LANE_NUMBERS < INTS(MIN(count, LANES)) ? v.all : VALUES(0);
}

ROUTINE void store_weights(global void *data, const clp_conv_arguments *a, offset at, offset step,
                           offset count, const values *from) {
    value_lanes v = {*from};
    ROLLED
    for (int i = 0; i < MIN(count, LANES); i++)
        store_element(data, a->weights.type, at + i * step, v.lane[i], a->accumulate);
}

/* Adjacent weights of each output. Their places in the slab are `step` apart, and after every
 * `period` of them they go on one input channel after the first. */
typedef struct {
    offset at, length, period, step;
} weight_run;

/* For `outputs` of them, up to LANES. */
INLINE void move_run(global void *weights, const clp_conv_arguments *a, const weight_run *r,
                     offset outputs, global VALUE *packed, bool stores) {
    const clp_conv_view *w = &a->weights;
    offset apart = w->n, period = r->period, step = r->step;
    offset wrap = step + a->packing.block - period * step;
    bool is_plain = w->type == VALUE_TYPE && outputs >= LANES && !(stores && a->accumulate);
    for (offset j = 0, phase = 0; j < r->length; j += LANES) {
        offset at = r->at + j, count = r->length - j;
        bool is_quick = is_plain && (stores ? count >= LANES
                                            : at + MAX(apart, 0) * (LANES - 1) + LANES <= w->end);
        global VALUE *p = (global VALUE *)weights + at;
        values v[LANES], slow[LANES];
        if (stores) {
            UNROLL
            for (int i = 0; i < LANES; i++) {
                v[i] = i < count ? GET(VALUE, packed) : VALUES(0);
                packed += ++phase == period ? wrap : step, phase = phase == period ? 0 : phase;
            }
        } else if (is_quick) {
            UNROLL
            for (int i = 0; i < LANES; i++, p += apart)
                v[i] = GET(VALUE, p);
        } else {
            ROLLED
            for (int i = 0; i < LANES; i++)
                load_weights(weights, w, i < outputs ? at + i * apart : at, 1,
                             i < outputs ? count : 0, slow + i);
            UNROLL
            for (int i = 0; i < LANES; i++)
                v[i] = slow[i];
        }
        transpose(v);
        if (!stores) {
            UNROLL
            for (int i = 0; i < LANES; i++) {
                if (i < count)
                    PUT(VALUE, packed, v[i]);
                packed += ++phase == period ? wrap : step, phase = phase == period ? 0 : phase;
            }
        } else if (is_quick) {
            UNROLL
            for (int i = 0; i < LANES; i++, p += apart)
                PUT(VALUE, p, v[i]);
        } else {
            UNROLL
            for (int i = 0; i < LANES; i++)
                slow[i] = v[i];
            ROLLED
            for (int i = 0; i < MIN(outputs, LANES); i++)
                store_weights(weights, a, at + i * apart, 1, count, slow + i);
        }
    }
}

/* A block's outputs at one tap and input channel. */
INLINE void move_outputs(global void *weights, const clp_conv_arguments *a, offset at,
                         offset outputs, global VALUE *packed, bool stores) {
    const clp_conv_view *w = &a->weights;
    bool is_plain = w->n == 1 && w->type == VALUE_TYPE && !(stores && a->accumulate);
    ROLLED
    for (offset o = 0; o < a->packing.block; o += LANES) {
        global VALUE *p = (global VALUE *)weights + at + o;
        values v;
        if (is_plain && o + LANES <= outputs) {
            PUT(VALUE, stores ? p : packed + o, GET(VALUE, stores ? packed + o : p));
        } else if (stores) {
            v = GET(VALUE, packed + o);
            store_weights(weights, a, at + o * w->n, w->n, outputs - o, &v);
        } else {
            load_weights(weights, w, o < outputs ? at + o * w->n : at, w->n, outputs - o, &v);
            PUT(VALUE, packed + o, v);
        }
    }
}

INLINE void move_slab(global void *weights, const clp_conv_arguments *a, offset number,
                      global VALUE *packed, bool stores) {
    const clp_conv_view *w = &a->weights;
    slab_place s = find_slab(a, number);
    offset taps = a->h.size * a->w.size, step = tap_step_of(a), block = a->packing.block;
    offset tap_apart = a->packing.chunk * block;
    bool along_taps = step == 1 || step == -1, is_whole = step == 1 && w->c == taps;
    bool is_turned = w->n != 1 && (along_taps || w->c == 1);
    offset lines = !along_taps || !is_turned ? taps : is_whole ? 1 : s.channels;
    ROLLED
    for (offset line = 0, u = 0, v = 0; line < lines; line++) {
        weight_run r = {s.at + u * w->h + v * w->w, s.channels, s.channels, block};
        global VALUE *first = packed + line * tap_apart;
        v = v + 1 == a->w.size ? 0 : v + 1, u += v == 0;
        ROLLED
        for (offset c = 0; !is_turned && c < s.channels; c++)
            move_outputs(weights, a, r.at + c * w->c, s.outputs, first + c * block, stores);
        if (along_taps) {
            offset flipped = step < 0 ? taps - 1 : 0;
            r.at = s.at + line * w->c - flipped, r.length = is_whole ? taps * s.channels : taps;
            r.period = taps, r.step = step * tap_apart;
            first = packed + line * block + flipped * tap_apart;
        }
        ROLLED
        for (offset o = 0; is_turned && o < block;
             o += LANES, r.at += o < s.outputs ? LANES * w->n : 0)
            move_run(weights, a, &r, s.outputs - o, first + o, stores);
    }
}

#endif
