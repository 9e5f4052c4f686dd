/* A block is a tile of cells, STRIP strides high and one stride wide, in LANES such columns or
 * channels. Which tap of which window each cell is, is then known at compile time, so the tile
 * gathers in registers and loads each window once.
 * Expects the window compiled in, STRIP, and PAD_W if lanes run along rows. */
#include "common/shuffle.h"
#include "common/spread.h"
#include "common/walk.h"

#define TILE_H (STRIP * STRIDE_H)

/* Tiles lie on the windows' grid, except along rows, where stores should start at cell 0. */
#if ALONG_W
#define SHIFT_W PAD_W
#else
#define SHIFT_W 0
#endif

/* The windows that reach the tile, counted from the one with the tile's number. */
#define FIRST_ROW (-((SIZE_H - 1) * DILATION_H / STRIDE_H))
#define FIRST_COLUMN                                                                               \
    (SHIFT_W / STRIDE_W -                                                                          \
     ((SIZE_W - 1) * DILATION_W + STRIDE_W - 1 - SHIFT_W % STRIDE_W) / STRIDE_W)
#define LAST_COLUMN ((SHIFT_W + STRIDE_W - 1) / STRIDE_W)

/* cell[h][w] holds, in each lane, the cell at (h, w) of that lane's tile. */
typedef struct {
    target cell[TILE_H][STRIDE_W];
} tile;

INLINE bool row_is_real(const call *k, offset h) {
    return !RARELY(!is_cell(&k->h, h));
}

#if ALONG_W

INLINE void load_tile_row(const call *k, const tensor *t, place row, values *phases) {
    values cells[STRIDE_W];
    UNROLL
    for (int i = 0; i < STRIDE_W; i++)
        cells[i] = load_padded(t, moved(row, row.d, row.h, row.w + i * LANES), k->w.input, 0);
    UNROLL
    for (int w = 0; w < STRIDE_W; w++)
        phases[w] = strided(cells, STRIDE_W, w);
}

INLINE void start_tile_row(const call *k, target *row, place p, offset count) {
    values x[STRIDE_W], ggx[STRIDE_W];
    load_tile_row(k, &k->x, p, x);
    if (FOLD == SPREAD_LP_CURVATURE)
        load_tile_row(k, &k->ggx, p, ggx);
    UNROLL
    for (int w = 0; w < STRIDE_W; w++) {
        row[w].x = x[w];
        row[w].ggx = FOLD == SPREAD_LP_CURVATURE ? ggx[w] : x[w];
    }
}

INLINE void store_tile_row(const call *k, const target *row, place p, offset count) {
    values totals[STRIDE_W];
    UNROLL
    for (int w = 0; w < STRIDE_W; w++)
        totals[w] = row[w].total;
#if LANES == 2 && STRIDE_W == 2 && !ON_CPU
    /* One store a work-item leaves no gaps between neighbours. The host aligns rows for it. */
    offset at = locate(&k->out, p);
    *(global JOIN(STORED, 4) *)(k->out.data + at) =
        (JOIN(STORED, 4))(result_bits(k, at, interleaved(totals, 0), 2),
                          result_bits(k, at + 2, interleaved(totals, 1), 2));
#else
    UNROLL
    for (int i = 0; i < STRIDE_W; i++) {
        offset w = p.w + i * LANES;

        if (i == 0 || !RARELY(w >= k->w.input))
            store_result(k, moved(p, p.d, p.h, w), interleaved(totals, i), k->w.input - w);
    }
#endif
}

INLINE source load_tile_sources(const call *k, place p, place corner, offset counted, bool aligned,
                                offset count) {
    ints counted_cells =
        counted_taps_in_lanes(&k->w, INTS(corner.w) + LANE_NUMBERS * STRIDE_W) * INTS(counted);
    if (!RAGGED && p.w >= 0 && p.w + LANES <= k->w.output)
        return load_sources(k, p, corner, counted_cells, all_lanes(aligned));
    ints kept = lanes_in_row(p.w, k->w.output);
    p.w = LANES == 1 ? 0 : p.w;
    return keep_lanes(load_sources(k, p, corner, counted_cells, some_lanes(kept)), kept);
}

#else

INLINE void start_tile_row(const call *k, target *row, place p, offset count) {
    UNROLL
    for (int w = 0; w < STRIDE_W; w++)
        if (is_cell(&k->w, p.w + w))
            row[w] = start_targets(k, moved(p, p.d, p.h, p.w + w), first_lanes(count));
}

INLINE void store_tile_row(const call *k, const target *row, place p, offset count) {
    UNROLL
    for (int w = 0; w < STRIDE_W; w++)
        if (!RARELY(!is_cell(&k->w, p.w + w)))
            store_result(k, moved(p, p.d, p.h, p.w + w), row[w].total, count);
}

INLINE source load_tile_sources(const call *k, place p, place corner, offset counted, bool aligned,
                                offset count) {
    return load_sources(k, p, corner, INTS(counted * counted_taps(&k->w, window_at(&k->w, p.w))),
                        first_lanes(count));
}

#endif

/* The window `row` and `column` away from the tile's own gives to each cell that it holds. */
INLINE void receive_in_tile(const call *k, tile *t, const source *s, int row, int column,
                            offset tap_d) {
    UNROLL
    for (int h = 0; h < TILE_H; h++) {
        UNROLL
        for (int w = 0; w < STRIDE_W; w++) {
            int tap_h = tap_at(h - row * STRIDE_H, SIZE_H, DILATION_H);
            int tap_w = tap_at(w + SHIFT_W - column * STRIDE_W, SIZE_W, DILATION_W);
            if (tap_h >= 0 && tap_w >= 0)
                receive(k, &t->cell[h][w], s, INTS(code_of(k, tap_d, tap_h, tap_w)));
        }
    }
}

/* `p` is the tile's own window in one layer of windows. */
INLINE void receive_layer(const call *k, tile *t, place p, window depth, offset tap_d,
                          offset count) {
    UNROLL
    for (int row = FIRST_ROW; row < STRIP; row++) {
        if (RARELY(!is_window(&k->h, p.h + row)))
            continue;
        window rows = window_at(&k->h, p.h + row);
        offset counted = counted_taps(&k->d, depth) * counted_taps(&k->h, rows);
        UNROLL
        for (int column = FIRST_COLUMN; column <= LAST_COLUMN; column++) {
            place from = moved(p, p.d, p.h + row, p.w + column);
            if (ALONG_C && RARELY(!is_window(&k->w, from.w)))
                continue;
            place corner = moved(p, depth.start, rows.start, from.w * STRIDE_W - k->w.pad);
            if (row >= 0 && column == 0) {
                fetch_ahead(&k->in, from);
                fetch_indices_ahead(k, from);
            }
            source s = load_tile_sources(k, from, corner, counted, column % LANES == 0, count);
            receive_in_tile(k, t, &s, row, column, tap_d);
        }
    }
}

INLINE void store_tile(const call *k, const tile *t, place corner, offset count) {
    UNROLL
    for (int h = 0; h < TILE_H; h++)
        if (row_is_real(k, corner.h + h))
            store_tile_row(k, t->cell[h], moved(corner, corner.d, corner.h + h, corner.w), count);
}

INLINE void process(const call *k, place p) {
    p.c *= ALONG_C ? LANES : 1;
    p.h = p.h * STRIP + k->h.pad / STRIDE_H;
    p.w = ALONG_W ? p.w * LANES : p.w + k->w.pad / STRIDE_W;
    offset count = k->channels - p.c;
    offset top = p.h * STRIDE_H - k->h.pad, left = p.w * STRIDE_W - (ALONG_W ? 0 : k->w.pad);

    range layers = windows_over(&k->d, p.d, p.d);

    call near = anchored(k, moved(p, p.d, top, left), moved(p, 0, p.h, p.w));
    aim_ahead(&near.in, 1, STRIP);
    aim_ahead(&near.out, 1, TILE_H);
    k = &near;

    tile t;
    UNROLL
    for (int h = 0; h < TILE_H; h++) {
        UNROLL
        for (int w = 0; w < STRIDE_W; w++)
            t.cell[h][w].total = t.cell[h][w].x = t.cell[h][w].ggx = VALUES(0);
        if (SPREADS_BY_VALUE && row_is_real(k, top + h))
            start_tile_row(k, t.cell[h], moved(p, p.d, top + h, left), count);
    }

    for (offset layer = layers.first; layer < layers.end; layer++) {
        window depth = window_at(&k->d, layer);
        offset tap_d = tap_of(&k->d, depth, p.d);
        if (tap_d >= 0)
            receive_layer(k, &t, moved(p, layer, p.h, p.w), depth, tap_d, count);
    }

    WITH_STORES_DECIDED(near, store_tile(&near, &t, moved(p, p.d, top, left), count))
}

WALKING_KERNEL(spread_tiles)
