/* A work-item makes a tile of TILE_H x TILE_W cells in CHANNELS channels, from each window that
 * meets it. The window is a run-time value, and undilated. For wide windows that overlap little.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, IN_VECTOR, LANES, ON_CPU, OUT_VECTOR,
 * POWER, RAGGED, REDUCTION, SERIAL, TILED, TILE_H, TILE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES,
 * WINDOW_LOCAL. */
#include "blocks.h"
#include "tile.h"

INLINE bool is_tap(window w, offset tap) {
    return (JOIN(u, OFFSET))tap < (JOIN(u, OFFSET))w.length;
}

INLINE void receive_window(const call *k, tile *t, place corner, place from) {
    source_packets read;
    read_sources(k, &read, from, from.w + 1);
    box b = box_at(k, from);
    UNROLLED (c, CHANNELS) {
        source s = source_in(k, &read, from, c);
        UNROLLED (i, TILE_H * TILE_W) {
            offset tap_h = corner.h + i / TILE_W - b.h.start;
            offset tap_w = corner.w + i % TILE_W - b.w.start;
            target *cell = &t->cell[i / TILE_W][i % TILE_W * CHANNELS + c];
            target given = {cell->total, cell->x, cell->ggx};
            receive(k, &given, &s, code_of(k, corner.d - b.d.start, tap_h, tap_w));
            cell->total = is_tap(b.h, tap_h) & is_tap(b.w, tap_w) ? given.total : cell->total;
        }
    }
}

INLINE range windows_from(const axis *a, offset first, int cells) {
    bool whole = a->output == 1 && a->pad == 0 && a->size >= a->input;
    return whole ? (range){0, 1} : windows_over(a, first, MIN(first + cells, a->input) - 1);
}

POOL_KERNEL(gpu_backward_windows) {
    call k = OPEN_CALL();
    k.d.dilation = k.h.dilation = k.w.dilation = 1;
    place p = block_numbered(&arguments, get_global_id(0));
    if (p.n >= (offset)arguments.batch)
        return;
    p.c *= CHANNELS, p.h *= TILE_H, p.w *= TILE_W;

    tile t;
    start_tile(&k, &t, p);
    range layers = windows_from(&k.d, p.d, 1), rows = windows_from(&k.h, p.h, TILE_H),
          columns = windows_from(&k.w, p.w, TILE_W);
    for (offset d = layers.first; d < layers.end; d++)
        for (offset h = rows.first; h < rows.end; h++) {
            ROLLED
            for (offset w = columns.first; w < columns.end; w++)
                receive_window(&k, &t, p, moved(p, d, h, w));
        }
    store_tile(&k, &t, p);
}
