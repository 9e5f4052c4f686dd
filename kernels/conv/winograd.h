/* Winograd's F(2x2, 3x3) for the CPU's tiles: 16 products for a square of four outputs, in place of
 * 36. A register block's worth of squares is transformed at a time, which stays in the first cache.
 */
#ifndef CLP_KERNELS_CONV_WINOGRAD_H
#define CLP_KERNELS_CONV_WINOGRAD_H

#include "tiles.h"

#define EACH_OF(i, count)                                                                          \
    UNROLL                                                                                         \
    for (int i = 0; i < (count); i++)

/* Three taps that are `step` apart become four. */
INLINE void spread_taps(values *g, int step) {
    values ends = g[0] + g[2 * step], middle = g[step];
    g[3 * step] = g[2 * step];
    g[step] = (ends + middle) * (VALUE)0.5f, g[2 * step] = (ends - middle) * (VALUE)0.5f;
}

/* In place, from the 9 packed taps to 16. */
INLINE void transform_slab(global VALUE *packed, offset channels, offset tap) {
    ROLLED
    for (offset at = 0; at < channels * BLOCK; at += LANES) {
        values g[WINOGRAD_TAPS];
        EACH_OF(i, 9)
        g[i / 3 * 4 + i % 3] = GET(VALUE, packed + i * tap + at);
        EACH_OF(i, 3)
        spread_taps(g + 4 * i, 1);
        EACH_OF(j, 4)
        spread_taps(g + j, 4);
        EACH_OF(i, WINOGRAD_TAPS)
        PUT(VALUE, packed + i * tap + at, g[i]);
    }
}

INLINE void mix_cells(values *d, int step) {
    values first = d[0], second = d[step], third = d[2 * step];
    d[0] = first - third, d[step] = second + third;
    d[2 * step] = third - second, d[3 * step] = second - d[3 * step];
}

INLINE void join_products(values *m, int step) {
    m[0] += m[step] + m[2 * step];
    m[step] -= m[2 * step] + m[3 * step];
}

/* A square that hangs over the tile's edge has no use for its last row or column of cells. */
typedef struct {
    global const VALUE *in;
    global VALUE *out;
    int rows, columns;
} square;

INLINE void transform_cells(const square *s, const pixels *in, offset channels, global VALUE *to,
                            offset apart) {
    offset down = in->down, across = in->across;
    offset last_row = (s->rows + 1) * down, last_column = (s->columns + 1) * across;
    ROLLED
    for (offset c = 0; c < channels; c += LANES) {
        values d[WINOGRAD_TAPS];
        EACH_OF(i, WINOGRAD_TAPS)
        d[i] = GET(VALUE, s->in + c + (i / 4 < 3 ? i / 4 * down : last_row) +
                              (i % 4 < 3 ? i % 4 * across : last_column));
        EACH_OF(i, 4)
        mix_cells(d + 4 * i, 1);
        EACH_OF(j, 4)
        mix_cells(d + j, 4);
        EACH_OF(i, WINOGRAD_TAPS)
        PUT(VALUE, to + i * apart + c, d[i]);
    }
}

INLINE void add_square(const square *s, const pixels *out, offset channels,
                       global const VALUE *products, global const VALUE *bias) {
    ROLLED
    for (int o = 0; o < channels; o += LANES) {
        values m[WINOGRAD_TAPS];
        EACH_OF(i, WINOGRAD_TAPS)
        m[i] = GET(VALUE, products + i * HELD_ROWS * BLOCK + o);
        EACH_OF(j, 4)
        join_products(m + j, 4);
        EACH_OF(i, 2)
        join_products(m + 4 * i, 1);
        EACH_OF(i, 4) {
            global VALUE *to = s->out + i / 2 * out->down + i % 2 * out->across + o;
            if (i / 2 < s->rows && i % 2 < s->columns)
                PUT(VALUE, to, GET(VALUE, bias ? bias + o : to) + m[i / 2 * 4 + i % 2]);
        }
    }
}

/* Adds a slab's terms to a tile. `room` holds the transformed cells, and then their products. */
ROUTINE void run_squares(const clp_conv_arguments *a, const piece *p, const pixels *cells,
                         const pixels *sums, global const VALUE *weights, global const VALUE *bias,
                         global VALUE *room, lookahead *next) {
    pixels in = COPY(*cells), out = COPY(*sums);
    offset chunk = a->packing.chunk, channels = p->from.channels,
           pitch = (chunk + LANES - 1) & -LANES;
    global VALUE *products = room + WINOGRAD_TAPS * HELD_ROWS * pitch;
    for (offset n = 0, i = 0, j = 0; n < p->to.images;) {
        square squares[HELD_ROWS];
        int count = 0;
        ROLLED
        for (; count < HELD_ROWS && n < p->to.images; count++) {
            square *s = squares + count;
            s->in = in.first + n * in.image + i * in.down + j * in.across;
            s->out = out.first + n * out.image + i * out.down + j * out.across;
            s->rows = MIN(p->to.rows - i, 2), s->columns = MIN(p->to.columns - j, 2);
            transform_cells(s, &in, channels, room + count * pitch, HELD_ROWS * pitch);
            if ((j += 2) >= p->to.columns)
                j = 0, i = i + 2 >= p->to.rows ? 0 : i + 2, n += i == 0;
        }
        ROLLED
        for (int tap = 0; tap < WINOGRAD_TAPS; tap++) {
            global const VALUE *rows[HELD_ROWS];
            EACH_OF(m, HELD_ROWS)
            rows[m] = room + (tap * HELD_ROWS + m) * pitch;
            fetch_some(next + (tap % 2 ? NEXT_WEIGHTS : tap / 2 % 4));
            EACH_PASS (first, p->to.channels) {
                register_block block;
                EACH_SUM {
                    block[m][v] = 0;
                }
                global const VALUE *factors = weights + tap * chunk * BLOCK;
                ROLLED
                for (offset c = 0; c < channels; c++, factors += BLOCK)
                    multiply_add(block, first, rows, c, factors, LANES, true);
                EACH_SUM {
                    PUT(VALUE, products + (tap * HELD_ROWS + m) * BLOCK + (first + v) * LANES,
                        block[m][v]);
                }
            }
        }
        ROLLED
        for (int m = 0; m < count; m++)
            add_square(squares + m, &out, p->to.channels, products + m * BLOCK, bias);
    }
}

#endif
