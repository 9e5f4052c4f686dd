/* A work-item makes a tile of cells ROWS x COLUMNS strides large, in CHANNELS channels. Which tap
 * of which window each cell is, is then known at compile time. Tiles start where a row of windows
 * does, and at column 0. Expects the window compiled in, and PAD_W.
 *
 * Macros: ALONG_C, ALONG_W, COLUMNS, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE,
 * IN_VECTOR, LANES, ON_CPU, OUT_VECTOR, PAD_W, POWER, RAGGED, REDUCTION, ROWS, SERIAL, SIZE_H,
 * SIZE_W, STRIDE_H, STRIDE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#define TILE_H (ROWS * STRIDE_H)
#define TILE_W (COLUMNS * STRIDE_W)
#include "blocks.h"
#include "tile.h"

/* The windows that reach a tile, counted from the one with the tile's number. */
#define FIRST_ROW (-((SIZE_H - 1) * DILATION_H / STRIDE_H))
#define FIRST_COLUMN                                                                               \
    (FLOOR_DIV(CEIL_DIV(PAD_W - (SIZE_W - 1) * DILATION_W, STRIDE_W), IN_COLUMNS) * IN_COLUMNS)
#define LAST_COLUMN ((PAD_W + TILE_W - 1) / STRIDE_W)
#define SOURCE_ROWS (ROWS - FIRST_ROW)
#define PACKETS MAX(CEIL_DIV(LAST_COLUMN + 1 - FIRST_COLUMN, IN_COLUMNS), 1)

/* Where shares are added up anyway, each need not be divided on its own and exactly. */
#define WEIGHS_ROWS (REDUCTION == BACKWARD_SUM && (SIZE_H > STRIDE_H || SIZE_W > STRIDE_W))

/* A row of windows gives to one row of cells, which is their tap `tap_h`. */
INLINE void receive_row(const call *k, target *cells, const source *sources, offset tap_d,
                        int tap_h, VALUE weight) {
    UNROLLED (e, TILE_W * CHANNELS) {
        VALUE sum = -0.0f; /* the same for every row, so that compilers make it once */
        UNROLLED (back, SIZE_W) {
            int tap_w = SIZE_W - 1 - back, start = e / CHANNELS + PAD_W - tap_w * DILATION_W;
            if (start % STRIDE_W)
                continue;
            const source *s = &sources[(start / STRIDE_W - FIRST_COLUMN) * CHANNELS + e % CHANNELS];
            if (REDUCTION == BACKWARD_SUM)
                sum += s->share;
            else
                receive(k, &cells[e], s, code_of(k, tap_d, tap_h, tap_w));
        }
#if WEIGHS_ROWS && FAST_FMA
        cells[e].total = fma(sum, weight, cells[e].total);
#elif REDUCTION == BACKWARD_SUM
        cells[e].total += WEIGHS_ROWS ? sum * weight : sum;
#endif
    }
}

INLINE place packet_place(place p, int row, int number) {
    return moved(p, p.d, p.h + FIRST_ROW + row, p.w + FIRST_COLUMN + number * IN_COLUMNS);
}

/* `p` is the tile's own window in one layer of windows. */
INLINE void receive_layer(const call *k, tile *t, place p, offset tap_d) {
    source_packets read[SOURCE_ROWS][PACKETS];
    UNROLLED (i, SOURCE_ROWS * PACKETS) {
        place from = packet_place(p, i / PACKETS, i % PACKETS);
        read_sources(k, &read[i / PACKETS][i % PACKETS], from,
                     is_window(&k->h, from.h) ? k->w.output : 0);
    }
    UNROLLED (row, SOURCE_ROWS) {
        source sources[PACKETS * IN_VECTOR];
        UNROLLED (e, PACKETS * IN_VECTOR) {
            const source_packets *from = &read[row][e / IN_VECTOR];
            place first = packet_place(p, row, e / IN_VECTOR);
            if (WEIGHS_ROWS)
                sources[e].share =
                    value_in(&from->in, e % IN_VECTOR) *
                    reciprocal_of(column_divisor(k, element_of(first, e % IN_VECTOR)));
            else
                set_source(&sources[e], source_in(k, from, first, e % IN_VECTOR));
        }
        VALUE weight = reciprocal_of(row_divisor(k, packet_place(p, row, 0)));
        UNROLLED (tap_h, SIZE_H) {
            int h = (FIRST_ROW + row) * STRIDE_H + tap_h * DILATION_H;
            if (h >= 0 && h < TILE_H)
                receive_row(k, t->cell[h], sources, tap_d, tap_h, weight);
        }
    }
}

POOL_KERNEL(gpu_backward_blocks) {
    call k = OPEN_CALL();
    place p = block_numbered(&arguments, get_global_id(0));
    if (p.n >= (offset)arguments.batch)
        return;
    p.c *= CHANNELS, p.h = p.h * ROWS + k.h.pad / STRIDE_H, p.w *= COLUMNS;
    place corner = moved(p, p.d, p.h * STRIDE_H - k.h.pad, p.w * STRIDE_W);

    tile t;
    start_tile(&k, &t, corner);
    range layers = windows_over(&k.d, p.d, p.d);
    ROLLED
    for (offset layer = layers.first; layer < layers.end; layer++) {
        offset tap_d = tap_of(&k.d, window_at(&k.d, layer), p.d);
        if (tap_d >= 0)
            receive_layer(&k, &t, moved(p, layer, p.h, p.w), tap_d);
    }
    store_tile(&k, &t, corner);
}
