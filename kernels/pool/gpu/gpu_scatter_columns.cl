/* The gradient of max pooling over large windows, in a time that hardly depends on their size. A
 * work-group makes a tile of cells in local memory, whose rows have `share` columns for each
 * channel.
 *
 * Windows of one column that find their maximum in the same row find it in the same cell. So first
 * a work-item takes a column of windows, and adds each gradient at its cell's row, in the windows'
 * last column. Then a work-item takes a row, and moves those sums left to their cells. Nothing is
 * shared, so the order is fixed. Indices that max pooling did not give may break that rule; the
 * group notices, and has each cell search its windows instead. Expects the window compiled in,
 * undilated.
 *
 * Macros: ALONG_C, ALONG_W, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE, IN_VECTOR,
 * LANES, ON_CPU, OUT_VECTOR, RAGGED, REDUCTION, SERIAL, SHEET_CELLS, SIZE_H, SIZE_W, STRIDE_H,
 * STRIDE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../indices.h"
#include "blocks.h"
#include "packets.h"

#define UNROLL_COUNT 8

typedef struct {
    local VALUE *sums;
    local uchar *distances; /* from a sum's column to its cell's, plus 1; 0 if it has no terms */
    place corner, size;
    range rows, columns; /* of windows */
    int column_step, channel_step, row_step;
} sheet;

/* The tap that an index of the window at `p` names. Plane indices are row-major. */
INLINE bool find_named_tap(const call *k, place p, long index, int *tap_h, int *tap_w) {
    if (k->coding.window_local) {
        *tap_h = (uint)index / SIZE_W, *tap_w = (uint)index % SIZE_W;
        return (ulong)index < SIZE_H * SIZE_W;
    }
    JOIN(u, OFFSET) step = k->coding.steps.w, width = k->w.input;
    JOIN(u, OFFSET) within = codes_of(k, index, encode(&k->coding.steps, moved(p, 0, 0, 0)));
    JOIN(u, OFFSET) cell = step == 1 ? within : within / step;
    JOIN(u, OFFSET) h = cell / width - (p.h * STRIDE_H - k->h.pad);
    JOIN(u, OFFSET) w = cell % width - (p.w * STRIDE_W - k->w.pad);
    *tap_h = h, *tap_w = w;
    return within != NO_CODE && cell * step == within && h < SIZE_H && w < SIZE_W;
}

/* Work-items take a tile's columns and channels in the order of memory. */
INLINE int column_of(const sheet *s, int number, int columns, int *channel) {
    *channel = ALONG_C ? number % (int)s->size.c : number / columns;
    return ALONG_C ? number / (int)s->size.c : number % columns;
}

/* Returns false if two windows name different cells of a row. */
INLINE bool add_column(const call *k, const sheet *s, int column, int channel) {
    place p = {s->corner.n, s->corner.c + channel, 0, 0, s->columns.first + column};
    int own = (column * STRIDE_W + SIZE_W - 1) * s->column_step + channel * s->channel_step;
    bool agreed = true;
    ROLLED
    for (offset top = s->rows.first; top < s->rows.end; top += UNROLL_COUNT) {
        long named[UNROLL_COUNT];
        VALUE gradients[UNROLL_COUNT];
        UNROLLED (i, UNROLL_COUNT) {
            p.h = MIN(top + i, s->rows.end - 1);
            named[i] = index_at(k, p), gradients[i] = value_at(&k->in, p);
        }
        UNROLLED (i, UNROLL_COUNT) {
            int tap_h, tap_w;
            p.h = top + i;
            bool found = find_named_tap(k, p, named[i], &tap_h, &tap_w) && p.h < s->rows.end;
            int row = (int)(p.h * STRIDE_H - k->h.pad - s->corner.h) + (found ? tap_h : 0);
            if (!found || (uint)row >= (uint)s->size.h)
                continue;
            int at = own + row * s->row_step, before = s->distances[at];
            agreed &= before == 0 || before == SIZE_W - tap_w;
            s->distances[at] = SIZE_W - tap_w;
            s->sums[at] += gradients[i];
        }
    }
    return agreed;
}

/* A sum moves only to columns that have been passed, so this can work in place. */
INLINE void move_row(const sheet *s, int row, int channel) {
    int at = row * s->row_step + channel * s->channel_step + (SIZE_W - 1) * s->column_step;
    for (offset w = s->columns.first; w < s->columns.end; w++, at += STRIDE_W * s->column_step) {
        int distance = s->distances[at] - 1;
        VALUE sum = s->sums[at];
        if (distance > 0) {
            s->sums[at] = 0;
            s->sums[at - distance * s->column_step] += sum;
        }
    }
}

INLINE VALUE search_windows(const call *k, place cell) {
    range rows = windows_over(&k->h, cell.h, cell.h), columns = windows_over(&k->w, cell.w, cell.w);
    VALUE sum = 0;
    for (offset h = rows.first; h < rows.end; h++) {
        ROLLED
        for (offset w = columns.first; w < columns.end; w++) {
            place p = moved(cell, 0, h, w);
            int tap_h, tap_w;
            if (find_named_tap(k, p, index_at(k, p), &tap_h, &tap_w) &&
                h * STRIDE_H - k->h.pad + tap_h == cell.h &&
                w * STRIDE_W - k->w.pad + tap_w == cell.w)
                sum += value_at(&k->in, p);
        }
    }
    return sum;
}

INLINE void store_column(const call *k, const sheet *s, int column, int channel, bool searches) {
    place p = {s->corner.n, s->corner.c + channel, 0, s->corner.h, s->corner.w + column};
    offset along = p.w + k->w.pad - s->columns.first * STRIDE_W;
    bool reached = !is_empty(s->columns) && along >= 0 &&
                   along < (s->columns.end - 1 - s->columns.first) * STRIDE_W + SIZE_W;
    int at = along * s->column_step + channel * s->channel_step;
    for (int row = 0; row < s->size.h; row++, p.h++, at += s->row_step) {
        VALUE sum = RARELY(searches) ? search_windows(k, p) : reached ? s->sums[at] : 0;
        store_vector(k, p, &sum);
    }
}

POOL_KERNEL(gpu_scatter_columns) {
    local VALUE sums[SHEET_CELLS];
    local uchar distances[SHEET_CELLS];
    local int disagreed;
    call k = OPEN_CALL();
    place p = block_numbered(&arguments, get_group_id(0));
    p.c *= k.tile.c, p.h *= k.tile.h, p.w *= k.tile.w;
    place size = {1, MIN(k.tile.c, k.channels - p.c), 1, MIN(k.tile.h, k.h.input - p.h),
                  MIN(k.tile.w, k.w.input - p.w)};
    sheet s = {sums,
               distances,
               {p.n, p.c, p.d, p.h, p.w},
               {1, size.c, 1, size.h, size.w},
               windows_over(&k.h, p.h, p.h + size.h - 1),
               windows_over(&k.w, p.w, p.w + size.w - 1),
               ALONG_C ? size.c : 1,
               ALONG_C ? 1 : arguments.share,
               (int)(arguments.share * size.c) | 1}; /* odd, so that rows are in different banks */
    int item = get_local_id(0), columns = MAX(s.columns.end - s.columns.first, 0), channel;

    for (int i = item; i < size.h * s.row_step; i += GROUP_SIZE)
        sums[i] = 0, distances[i] = 0;
    if (item == 0)
        disagreed = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < columns * size.c; i += GROUP_SIZE) {
        int column = column_of(&s, i, columns, &channel);
        if (!add_column(&k, &s, column, channel))
            atomic_or(&disagreed, 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < size.h * size.c; i += GROUP_SIZE)
        move_row(&s, i % (int)size.h, i / (int)size.h);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < size.w * size.c; i += GROUP_SIZE) {
        int column = column_of(&s, i, size.w, &channel);
        store_column(&k, &s, column, channel, disagreed);
    }
}
