/* On CPUs, moves a patch between a tensor and a work-item's slice of the workspace. There it has
 * the type of sums, its channels innermost and zeros for padding, whatever the tensor's type and
 * strides, so the arithmetic needs only one form and no bounds. The slice stays in cache. */
#ifndef CLP_KERNELS_CONV_STAGING_H
#define CLP_KERNELS_CONV_STAGING_H

#include "../lib/transpose.h"
#include "elements.h"

#if CLANG_VECTORS
#define LOOSE(type)                                                                                \
    __attribute__((packed, may_alias)) {                                                           \
        LANES_OF(type) lanes;                                                                      \
    }
#define GET(type, p) (((global const struct LOOSE(type) *)(p))->lanes)
#define PUT(type, p, v) (((global struct LOOSE(type) *)(p))->lanes = (v))
#else
#define GET(type, p) vload16(0, (global const type *)(p))
#define PUT(type, p, v) vstore16(v, 0, (global type *)(p))
#endif

#define CONV_NAMES in, out, weights, bias, residual, workspace, a
#define CONV_KERNEL(name) KERNEL(WHOLE_VECTORS, name, CONV_PARAMETERS, CONV_NAMES)

/* Part of one layer of some images. It may reach into the padding, or with a negative d lie there.
 */
typedef struct {
    offset n, c, d, h, w, images, channels, rows, columns;
} patch;

INLINE bool is_same_patch(patch a, patch b) {
    return a.n == b.n && a.c == b.c && a.d == b.d && a.h == b.h && a.w == b.w && a.rows == b.rows &&
           a.columns == b.columns;
}

typedef union {
    stored_lanes all;
    stored lane[LANES];
} stored_by_lane;

/* The first `count` lanes from elements `step` apart, and zeros. */
INLINE values load_apart(global const stored *p, offset step, offset count) {
    stored_by_lane v = {0};
    ROLLED
    for (int i = 0; i < MIN(count, LANES); i++)
        v.lane[i] = p[i * step];
    return widen(v.all);
}

/* Likewise, but as one vector where that stays before `end`. */
INLINE values load_lanes(global const stored *p, offset step, offset count,
                         global const stored *end) {
    if (step != 1 || p + LANES > end)
        return load_apart(p, step, count);
    values v = widen(GET(STORED, p));
    return count >= LANES ? v : LANE_NUMBERS < INTS(count) ? v : VALUES(0);
}

INLINE void store_lanes(global stored *p, offset step, offset count, values v, bool accumulate) {
    bool whole = step == 1 && count >= LANES;
    if (accumulate)
        v += whole ? widen(GET(STORED, p)) : load_apart(p, step, count);
    if (whole) {
        PUT(STORED, p, narrow(v));
        return;
    }
    stored_by_lane bits = {narrow(v)};
    ROLLED
    for (int i = 0; i < MIN(count, LANES); i++)
        p[i * step] = bits.lane[i];
}

INLINE void clear(global VALUE *to, offset count) {
    ROLLED
    for (offset i = 0; i < count; i += LANES)
        PUT(VALUE, to + i, VALUES(0));
}

INLINE bool runs_along_rows(const clp_conv_view *view, offset channels) {
    return view->w == 1 && (view->c != 1 || channels == 1);
}

/* Sixteen channels of sixteen pixels at a time. */
INLINE void stage_across(global const stored *from, offset channel_step, offset channels,
                         offset pixels, global const stored *end, global VALUE *to, offset pitch) {
    for (offset c = 0; c < channels; c += LANES) {
        offset count = MIN(channels - c, LANES);
        global const stored *first = from + c * channel_step;
        global const stored *highest =
            channel_step > 0 ? first + (count - 1) * channel_step : first;
        for (offset j = 0; j < pixels; j += LANES) {
            values v[LANES];
            if (!RARELY(highest + j + LANES > end)) {
                global const stored *p = first + j;
                UNROLL
                for (int i = 0; i < LANES; i++, p += channel_step)
                    v[i] = i < count ? widen(GET(STORED, p)) : VALUES(0);
            } else {
                values slow[LANES];
                ROLLED
                for (int i = 0; i < LANES; i++)
                    slow[i] =
                        load_apart(first + i * channel_step + j, 1, i < count ? pixels - j : 0);
                UNROLL
                for (int i = 0; i < LANES; i++)
                    v[i] = slow[i];
            }
            transpose(v);
            global VALUE *q = to + j * pitch + c;
            UNROLL
            for (int i = 0; i < LANES; i++, q += pitch)
                PUT(VALUE, q, v[i]);
        }
    }
}

INLINE void stage_along(global const stored *from, const clp_conv_view *view, offset channels,
                        offset pixels, global const stored *end, global VALUE *to, offset pitch) {
    offset step = view->w, channel_step = view->c;
    if (channel_step == 1 && step == channels && pitch == channels) {
        channels *= pixels;
        pixels = 1;
    }
    offset whole = channel_step == 1 ? channels & -LANES : 0;
    for (offset j = 0; j < pixels; j++, from += step, to += pitch) {
        ROLLED
        for (offset c = 0; c < whole; c += LANES)
            PUT(VALUE, to + c, widen(GET(STORED, from + c)));
        for (offset c = whole; c < channels; c += LANES)
            PUT(VALUE, to + c,
                load_lanes(from + c * channel_step, channel_step, channels - c, end));
    }
}

/* `pitch` is under LANES or a multiple of it. Stores run up to LANES pixels past their place, which
 * later ones mend, so `to` needs that much room after the patch. */
ROUTINE void stage(global const stored *data, const clp_conv_view *view, offset height,
                   offset width, const patch *wanted, global VALUE *to, offset pitch) {
    patch p = COPY(*wanted);
    offset left = clamp(-p.w, 0L, p.columns), right = clamp(width - p.w, left, p.columns);
    global const stored *end = data + view->end;
    for (offset line = 0, n = p.n, h = p.h; line < p.images * p.rows;
         line++, h++, to += p.columns * pitch) {
        if (h == p.h + p.rows)
            n++, h = p.h;
        if (h < 0 || h >= height || left == right) {
            clear(to, p.columns * pitch);
            continue;
        }
        clear(to, left * pitch);
        global const stored *from = data + locate(view, n, p.c, p.d, h, p.w + left);
        if (runs_along_rows(view, p.channels))
            stage_across(from, view->c, p.channels, right - left, end, to + left * pitch, pitch);
        else
            stage_along(from, view, p.channels, right - left, end, to + left * pitch, pitch);
        clear(to + right * pitch, (p.columns - right) * pitch);
    }
}

/* Staged sums, and what is done to them on their way out. */
typedef struct {
    global const VALUE *sums;
    offset to_residual;
    activation epilogue;
} results;

INLINE values result_at(const results *r, offset at) {
    values sums = GET(VALUE, r->sums + at);
    return activate(RESIDUAL ? sums + GET(VALUE, r->sums + r->to_residual + at) : sums,
                    r->epilogue);
}

INLINE void unstage_across(global stored *to, offset channel_step, offset channels, offset pixels,
                           const results *from, offset pitch, bool accumulate) {
    for (offset c = 0; c < channels; c += LANES)
        for (offset next = 0; next < pixels; next += LANES) {
            /* The last vector backs up rather than be cut, unless that would add twice. */
            offset j = accumulate || pixels < LANES ? next : MIN(next, pixels - LANES);
            values v[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                v[i] = result_at(from, (j + i) * pitch + c);
            transpose(v);
            global stored *p = to + c * channel_step + j;
            if (!accumulate && pixels >= LANES) {
                UNROLL
                for (int i = 0; i < LANES; i++, p += channel_step)
                    if (i < channels - c)
                        PUT(STORED, p, narrow(v[i]));
                continue;
            }
            values slow[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                slow[i] = v[i];
            ROLLED
            for (int i = 0; i < MIN(channels - c, LANES); i++, p += channel_step)
                store_lanes(p, 1, pixels - j, slow[i], accumulate);
        }
}

/* The patch lies inside the tensor. Reads up to LANES pixels past it among the results. */
ROUTINE void unstage(global stored *data, const clp_conv_view *view, const patch *wanted,
                     const results *staged, offset pitch, bool accumulate) {
    patch p = COPY(*wanted);
    results from = COPY(*staged);
    offset step = view->w, channel_step = view->c;
    if (view->h == p.columns * step) {
        p.columns *= p.rows;
        p.rows = 1;
    }
    offset whole = channel_step == 1 && !accumulate ? p.channels & -LANES : 0;
    for (offset line = 0, n = p.n, h = p.h; line < p.images * p.rows;
         line++, h++, from.sums += p.columns * pitch) {
        if (h == p.h + p.rows)
            n++, h = p.h;
        global stored *to = data + locate(view, n, p.c, p.d, h, p.w);
        if (runs_along_rows(view, p.channels)) {
            unstage_across(to, channel_step, p.channels, p.columns, &from, pitch, accumulate);
            continue;
        }
        /* Where pixels are adjacent, the next one mends what a whole vector writes past its own. */
        offset j = 0, roomy = channel_step == 1 && step == p.channels && step < LANES && !accumulate
                                  ? p.columns - LANES / step
                                  : 0;
        ROLLED
        for (; j < roomy; j++, to += step)
            PUT(STORED, to, narrow(result_at(&from, j * pitch)));
        for (; j < p.columns; j++, to += step) {
            ROLLED
            for (offset c = 0; c < whole; c += LANES)
                PUT(STORED, to + c, narrow(result_at(&from, j * pitch + c)));
            for (offset c = whole; c < p.channels; c += LANES)
                store_lanes(to + c * channel_step, channel_step, p.channels - c,
                            result_at(&from, j * pitch + c), accumulate);
        }
    }
}

#endif
