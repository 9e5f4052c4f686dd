/* A tile of cells in registers, which gathers from windows. Expects TILE_H and TILE_W. */
#ifndef CLP_KERNELS_GPU_TILE_H
#define CLP_KERNELS_GPU_TILE_H

#include "sources.h"

#define TILE_PACKETS (TILE_W / OUT_COLUMNS)

typedef struct {
    target cell[TILE_H][TILE_W * CHANNELS];
} tile;

INLINE void start_tile(const call *k, tile *t, place corner) {
    UNROLLED (i, TILE_H * TILE_PACKETS) {
        int h = i / TILE_PACKETS, vector = i % TILE_PACKETS;
        place row = moved(corner, corner.d, corner.h + h, corner.w);
        offset width = is_cell(&k->h, row.h) ? k->w.input : 0;
        packet x = filled_packet(0, 4), ggx = filled_packet(0, 4);
        if (BACKWARD_BY_VALUE)
            set_packet(&x, read_in_line(&k->x, STORED_BYTES, row, vector, OUT_VECTOR, width, 0));
        if (REDUCTION == BACKWARD_LP_CURVATURE)
            set_packet(&ggx,
                       read_in_line(&k->ggx, STORED_BYTES, row, vector, OUT_VECTOR, width, 0));
        UNROLLED (e, OUT_VECTOR) {
            target *cell = &t->cell[h][vector * OUT_VECTOR + e];
            cell->total = 0, cell->x = value_in(&x, e), cell->ggx = value_in(&ggx, e);
        }
    }
}

INLINE void store_tile(const call *k, const tile *t, place corner) {
    UNROLLED (i, TILE_H * TILE_PACKETS) {
        int h = i / TILE_PACKETS, vector = i % TILE_PACKETS;
        place p = moved(corner, corner.d, corner.h + h, corner.w + vector * OUT_COLUMNS);
        VALUE totals[OUT_VECTOR];
        UNROLLED (e, OUT_VECTOR)
            totals[e] = t->cell[h][vector * OUT_VECTOR + e].total;
        if (is_cell(&k->h, p.h) && is_cell(&k->w, p.w))
            store_vector(k, p, totals);
    }
}

#endif
