/* Scattering by indices that may point anywhere in their plane.
 *
 * An owner has the planes of `share` channels of one sample. No one else writes them, and it
 * delivers in row-major order, so the last duplicate wins and sums repeat. Sums of 16-bit types
 * build up in float32 scratch, which comes in the ggx slot. */
#ifndef CLP_KERNELS_SCATTER_H
#define CLP_KERNELS_SCATTER_H

#include "decode.h"
#include "grid.h"

#define CLEARED_AHEAD 1024
#define SUMS_IN_SCRATCH                                                                            \
    (REDUCTION == BACKWARD_ADD && (DTYPE == TYPE_FLOAT16 || DTYPE == TYPE_BFLOAT16))

typedef struct {
    offset n, first_channel, channels;
} owner;

INLINE owner owner_at(const clp_pool_arguments *a, offset number) {
    offset per_sample = (a->channels + a->share - 1) / a->share;
    offset first = number % per_sample * a->share;
    owner o = {number / per_sample, first, MIN(a->share, a->channels - first)};
    return o;
}

INLINE offset position_of(const call *k, place cell) {
    return (cell.d * k->h.input + cell.h) * k->w.input + cell.w;
}

INLINE place cell_at(const call *k, owner o, offset channel, offset position) {
    offset row = position / k->w.input;
    place cell = {o.n, o.first_channel + channel, row / k->h.input, row % k->h.input,
                  position % k->w.input};
    return cell;
}

INLINE global float *scratch_at(const call *k, place cell) {
    return (global float *)k->ggx.data + (cell.n * k->channels + cell.c) * plane_cells(k) +
           position_of(k, cell);
}

INLINE void open_cell(const call *k, place cell) {
    if (SUMS_IN_SCRATCH)
        *scratch_at(k, cell) = 0;
    else if (!k->accumulate)
        k->out.data[locate(&k->out, cell)] = 0;
}

INLINE void clear_run(global stored *run, offset length) {
    offset i = 0;
    for (; i + 16 <= length; i += 16) {
        prefetch_at(run + i, PREFETCH_BYTES);
        WRITE_ANYWHERE(STORED, 16, run + i, (JOIN(STORED, 16))0);
    }
    for (; i < length; i++)
        run[i] = 0;
}

/* Opens the owner's cells to a little past `position`: clearing them just before they are delivered
 * to fetches each line of memory once. DENSE_RUNS says that planes are runs, or interleaved ones.
 */
INLINE void open_through(const call *k, owner o, offset position, offset *opened) {
    offset first = *opened, end = MIN(position + 1 + CLEARED_AHEAD / o.channels, plane_cells(k));
    *opened = end;
#ifdef DENSE_RUNS
    const place *step = &k->out.strides;
    global stored *run = k->out.data + locate(&k->out, cell_at(k, o, 0, 0)) + first * step->w;
    bool by_planes = step->w == 1, by_pixels = !by_planes && step->w != o.channels;
    offset runs = k->accumulate ? 0 : by_planes ? o.channels : by_pixels ? end - first : 1;
    for (offset i = 0; i < runs; i++)
        clear_run(run + i * (by_planes ? step->c : step->w),
                  by_pixels ? o.channels : (end - first) * step->w);
#else
    for (offset at = first; at < end; at++)
        for (offset c = 0; c < o.channels; c++)
            open_cell(k, cell_at(k, o, c, at));
#endif
}

#if LANES == 1

INLINE void deliver(const call *k, place from, place cell) {
    stored bits = k->in.data[locate(&k->in, from)];
    if (SUMS_IN_SCRATCH)
        *scratch_at(k, cell) += widen(bits);
    else if (REDUCTION == BACKWARD_ADD)
        k->out.data[locate(&k->out, cell)] += bits;
    else
        k->out.data[locate(&k->out, cell)] = bits;
}

INLINE void close_cell(const call *k, place cell) {
    store_result(k, cell, *scratch_at(k, cell), 1);
}

#endif
#endif
