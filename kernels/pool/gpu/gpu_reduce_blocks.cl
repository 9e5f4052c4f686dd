/* A work-item makes ROWS x COLUMNS outputs in CHANNELS channels. It asks for all their cells before
 * it uses any, then reduces along rows and down columns. Expects the window compiled in, and PAD_W.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, COLUMNS, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE,
 * INDEX_TYPE, IN_VECTOR, LANES, NAN_RULE, ON_CPU, OUT_VECTOR, PAD_W, POWER, QUANTIZED, RAGGED,
 * REDUCTION, ROWS, SERIAL, SIZE_H, SIZE_W, STRIDE_H, STRIDE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES,
 * WINDOW_LOCAL. */
#include "blocks.h"
#include "parts.h"

#define BLOCK_H ((ROWS - 1) * STRIDE_H + (SIZE_H - 1) * DILATION_H + 1)
#define BLOCK_W ((COLUMNS - 1) * STRIDE_W + (SIZE_W - 1) * DILATION_W + 1)
#define SKIPPED (CEIL_DIV(PAD_W, IN_COLUMNS) * IN_COLUMNS - PAD_W) /* to read aligned packets */
#define PACKETS CEIL_DIV(SKIPPED + BLOCK_W, IN_COLUMNS)
#define OUT_PACKETS (COLUMNS / OUT_COLUMNS)
#define SEPARABLE (REDUCTION == REDUCE_MAX || REDUCTION == REDUCE_SUM || REDUCTION == REDUCE_LP)
#ifdef TWO_D
#define DEEP 0
#else
#define DEEP 1
#endif

typedef struct {
    packet line[BLOCK_H][PACKETS];
} cells;

typedef struct {
    part window[ROWS][COLUMNS * CHANNELS];
} outputs;

INLINE void read_cells(const call *k, cells *read, const tensor *t, place p, offset depth) {
    UNROLLED (h, BLOCK_H) {
        place row =
            moved(p, depth, p.h * STRIDE_H - k->h.pad + h, p.w * STRIDE_W - PAD_W - SKIPPED);
        offset width = is_cell(&k->h, row.h) ? k->w.input : 0;
        UNROLLED (i, PACKETS)
            set_packet(&read->line[h][i],
                       read_in_line(t, STORED_BYTES, row, i, IN_VECTOR, width, padding_bits(t)));
    }
}

#if SEPARABLE

DEFINE_WINDOW_REDUCTION(reduce_row, COLUMNS, SIZE_W, STRIDE_W, DILATION_W)
DEFINE_WINDOW_REDUCTION(reduce_column, ROWS, SIZE_H, STRIDE_H, DILATION_H)

INLINE void reduce_layer(const call *k, outputs *out, place p, offset depth, offset tap_d) {
    cells in;
    read_cells(k, &in, &k->in, p, depth);
    UNROLLED (c, CHANNELS) {
        part columns[COLUMNS][BLOCK_H], row[BLOCK_W], reduced[MAX(ROWS, COLUMNS)];
        UNROLLED (h, BLOCK_H) {
            UNROLLED (w, BLOCK_W)
                set_part(&row[w], cell_part(k, value_in(IN_LINE(in.line[h], SKIPPED + w, c)), 0));
            reduce_row(k, reduced, row, k->w.code);
            UNROLLED (j, COLUMNS)
                set_part(&columns[j][h], reduced[j]);
        }
        UNROLLED (j, COLUMNS) {
            reduce_column(k, reduced, columns[j], k->h.code);
            UNROLLED (i, ROWS)
                append(k, &out->window[i][j * CHANNELS + c], recoded(reduced[i], tap_d * k->d.code),
                       !DEEP);
        }
    }
}

#else

/* These reductions weigh each cell by something of the window's own, so windows share nothing. */
INLINE void reduce_layer(const call *k, outputs *out, place p, offset depth, offset tap_d) {
    cells in, x;
    read_cells(k, &in, &k->in, p, depth);
    read_cells(k, &x, COMPARES_WITH_Y ? &k->x : &k->in, p, depth);
    packet own[ROWS][OUT_PACKETS];
    UNROLLED (o, ROWS * OUT_PACKETS) {
        place row = moved(p, p.d, p.h + o / OUT_PACKETS, p.w);
        set_packet(&own[o / OUT_PACKETS][o % OUT_PACKETS],
                   read_in_line(COMPARES_WITH_Y ? &k->y : &k->indices,
                                COMPARES_WITH_Y ? STORED_BYTES : INDEX_BYTES, row, o % OUT_PACKETS,
                                OUT_VECTOR, row.h < k->h.output ? k->w.output : 0, 0));
    }
    UNROLLED (o, ROWS * COLUMNS * CHANNELS) {
        int i = o / (COLUMNS * CHANNELS), e = o % (COLUMNS * CHANNELS);
        reduction f = start_reduction(k, 0);
        f.value = out->window[i][e].value;
        if (COMPARES_WITH_Y)
            f.y = comparable(k, value_in(&own[i][e / OUT_VECTOR], e % OUT_VECTOR));
        else
            f.code = codes_of(k, index_in(k, &own[i][e / OUT_VECTOR], e % OUT_VECTOR), 0);
        UNROLLED (tap, SIZE_H * SIZE_W) {
            int h = i * STRIDE_H + tap / SIZE_W * DILATION_H;
            int w = SKIPPED + e / CHANNELS * STRIDE_W + tap % SIZE_W * DILATION_W;
            reduce_cell(k, &f, value_in(IN_LINE(in.line[h], w, e % CHANNELS)),
                        value_in(IN_LINE(x.line[h], w, e % CHANNELS)), tap_d * k->d.code + tap);
        }
        out->window[i][e].value = f.value;
    }
}

#endif

POOL_KERNEL(gpu_reduce_blocks) {
    call k = OPEN_CALL();
    place p = block_numbered(&arguments, get_global_id(0));
    if (p.n >= (offset)arguments.batch)
        return;
    p.c *= CHANNELS, p.h *= ROWS, p.w *= COLUMNS;

    outputs made;
    UNROLLED (o, ROWS * COLUMNS * CHANNELS)
        set_part(&made.window[o % ROWS][o / ROWS], empty_part());
    window depth = window_at(&k.d, p.d);
    ROLLED
    for (offset tap = depth.real.first; tap < depth.real.end; tap++)
        reduce_layer(&k, &made, p, depth.start + tap * k.d.dilation, tap);

    UNROLLED (i, ROWS) {
        UNROLLED (vector, OUT_PACKETS) {
            int j = vector * OUT_COLUMNS;
            if ((i == 0 || p.h + i < k.h.output) && (j == 0 || p.w + j < k.w.output))
                finish_vector(&k, moved(p, p.d, p.h + i, p.w + j), &made.window[i][j * CHANNELS]);
        }
    }
}
