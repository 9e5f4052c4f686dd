/* A block is a patch of cells, with lanes along its rows or its channels. Each lane has a tile that
 * is STRIP strides high and one stride wide. Which tap of which window each cell is, is then known
 * at compile time, so the tile gathers in registers and loads each window once.
 *
 * Macros: ALONG_C, ALONG_W, CELL_LANES, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE,
 * LANES, ON_CPU, PAD_W, POWER, RAGGED, REDUCTION, SERIAL, SIZE_H, SIZE_W, STRIDE_H, STRIDE_W,
 * STRIP, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "small_window.h"

#include "../backward.h"

#define TILE_H (STRIP * STRIDE_H)

/* Tiles lie on the windows' grid, except along rows, where vectors should start at cell 0. */
#define SHIFT_W (ALONG_W ? PAD_W : 0)

/* The windows that reach the tile, counted from the one with the tile's number. */
#define FIRST_ROW (-((EXTENT_H - 1) / STRIDE_H))
#define FIRST_COLUMN                                                                               \
    (SHIFT_W / STRIDE_W - (EXTENT_W + STRIDE_W - 2 - SHIFT_W % STRIDE_W) / STRIDE_W)
#define LAST_COLUMN ((SHIFT_W + STRIDE_W - 1) / STRIDE_W)

/* cell[h][w] holds, in each lane, the cell at (h, w) of that lane's tile. */
typedef struct {
    place corner;
    target cell[TILE_H][STRIDE_W];
} tile;

INLINE place corner_of(const call *k, place own) {
    return moved(own, own.d, own.h * STRIDE_H - k->h.pad,
                 own.w * STRIDE_W - (ALONG_W ? 0 : k->w.pad));
}

INLINE place vector_of(const tile *t, int h, int i) {
    return moved(t->corner, t->corner.d, t->corner.h + h, t->corner.w + i * CELLS);
}

INLINE void load_phases(const call *k, const tile *t, const tensor *from, int h, values *phases) {
    values vectors[STRIDE_W];
    UNROLL
    for (int i = 0; i < STRIDE_W; i++) {
        place p = vector_of(t, h, i);
        phases[i] = vectors[i] = is_cell(&k->h, p.h)
                                     ? load_inside(from, p, lanes_inside(k, p, k->w.input), 0)
                                     : VALUES(0);
    }
    if (ALONG_W)
        deal(vectors, phases);
}

INLINE void start_row(const call *k, tile *t, int h) {
    values x[STRIDE_W], ggx[STRIDE_W];
    if (BACKWARD_BY_VALUE)
        load_phases(k, t, &k->x, h, x);
    if (REDUCTION == BACKWARD_LP_CURVATURE)
        load_phases(k, t, &k->ggx, h, ggx);
    UNROLL
    for (int w = 0; w < STRIDE_W; w++) {
        t->cell[h][w].total = VALUES(0);
        t->cell[h][w].x = BACKWARD_BY_VALUE ? x[w] : VALUES(0);
        t->cell[h][w].ggx = REDUCTION == BACKWARD_LP_CURVATURE ? ggx[w] : VALUES(0);
    }
}

INLINE void store_row(const call *k, const tile *t, int h) {
    values totals[STRIDE_W], vectors[STRIDE_W];
    UNROLL
    for (int w = 0; w < STRIDE_W; w++)
        vectors[w] = totals[w] = t->cell[h][w].total;
    if (ALONG_W)
        collect(totals, vectors);
    UNROLL
    for (int i = 0; i < STRIDE_W; i++) {
        place p = vector_of(t, h, i);
        if ((ALONG_W && i == 0) || !RARELY(!is_cell(&k->w, p.w)))
            store_result(k, p, vectors[i], lanes_until_end(k, p, k->w.input));
    }
}

INLINE void store_tile(call *k, const tile *t) {
    UNROLL
    for (int h = 0; h < TILE_H; h++) {
        anchor(&k->out, vector_of(t, h, 0), STORED_BYTES);
        if (!RARELY(!is_cell(&k->h, t->corner.h + h)))
            store_row(k, t, h);
    }
}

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

/* `counted` is the windows' count of cells down and in depth. */
INLINE source load_windows(const call *k, place p, place corner, offset counted, inside lanes) {
    ints cells =
        counted_taps_in_lanes(&k->w, INTS(corner.w) + LANE_CELLS * STRIDE_W) * INTS(counted);
    if (!RARELY(!lanes.whole))
        return load_sources(k, p, corner, cells, all_lanes());
    source s = load_sources(k, p, corner, cells, some_lanes(lanes.wanted));
    return COPY(ALONG_W ? keep_lanes(s, lanes.wanted) : s);
}

/* `own` is the tile's own window in one layer of windows. */
INLINE void receive_layer(const call *whole, tile *t, place own, window depth, offset tap_d) {
    call near = COPY(*whole);
    const call *k = &near;
    UNROLL
    for (int row = FIRST_ROW; row < STRIP; row++) {
        place middle = moved(own, own.d, own.h + row, own.w);
        anchor_pooled(&near, middle);
        if (RARELY(!is_window(&k->h, middle.h)))
            continue;
        if (row >= 0) {
            fetch_ahead(&k->in, middle);
            fetch_indices_ahead(k, middle);
        }
        window rows = window_at(&k->h, middle.h);
        offset counted = counted_taps(&k->d, depth) * counted_taps(&k->h, rows);
        UNROLL
        for (int column = FIRST_COLUMN; column <= LAST_COLUMN; column++) {
            place p = moved(own, own.d, middle.h, own.w + column);
            inside lanes = lanes_inside(k, p, k->w.output);
            if (RARELY(lanes.none))
                continue;
            place corner = moved(p, depth.start, rows.start, p.w * STRIDE_W - k->w.pad);
            source s = load_windows(k, p, corner, counted, lanes);
            receive_in_tile(k, t, &s, row, column, tap_d);
        }
    }
}

INLINE void backward_tile(const call *k, place own, range layers) {
    tile t;
    set_place(&t.corner, corner_of(k, own));
    UNROLL
    for (int h = 0; h < TILE_H; h++)
        start_row(k, &t, h);
    for (offset layer = layers.first; layer < layers.end; layer++) {
        window depth = window_at(&k->d, layer);
        offset tap_d = tap_of(&k->d, depth, own.d);
        if (tap_d >= 0)
            receive_layer(k, &t, moved(own, layer, own.h, own.w), depth, tap_d);
    }
    call decided = COPY(*k);
    WITH_STORES_DECIDED(decided, store_tile(&decided, &t))
}

INLINE call near(const call *k, place own) {
    return anchored(k, corner_of(k, own), moved(own, 0, own.h, own.w));
}

INLINE void process_patch(const call *whole, place block) {
    call k = COPY(*whole);
    aim_ahead(&k.in, 1, STRIP);
    aim_ahead(&k.out, 1, TILE_H);
    offset pad_w = ALONG_C ? k.w.pad : 0;
    patch area = patch_at(&k, block, (k.h.input + k.h.pad % STRIDE_H + STRIDE_H - 1) / STRIDE_H,
                          (k.w.input + pad_w % STRIDE_W + STRIDE_W - 1) / STRIDE_W);
    area.first.h += k.h.pad / STRIDE_H, area.end.h += k.h.pad / STRIDE_H;
    area.first.w += pad_w / STRIDE_W, area.end.w += pad_w / STRIDE_W;
    range layers = windows_over(&k.d, block.d, block.d);

    place p = COPY(area.first);
    call in_patch = near(&k, p);
    EACH_STEP (p.h, area.first.h, area.end.h, STRIP) {
        call in_row = near(&in_patch, moved(area.first, p.d, p.h, area.first.w));
        EACH_STEP (p.w, area.first.w, area.end.w, CELLS) {
            call in_cell = near(&in_row, moved(area.first, p.d, p.h, p.w));
            EACH_CHANNEL (p.c, area) {
                call here = COPY(ALONG_C ? near(&in_cell, p) : in_cell);
                backward_tile(&here, p, layers);
            }
        }
    }
}

PATCH_KERNEL(backward_small_window)
