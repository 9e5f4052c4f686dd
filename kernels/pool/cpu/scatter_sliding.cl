/* The gradient of a maximum over large windows that overlap. A tile (see slide/tiles.h) sums it in
 * a ring of lines, whose padding takes what misses the tile.
 *
 * Most windows name the same cell as the one above them, so each column keeps a sum, and lists it
 * for delivery only when the cell changes. A key is a window's place in the line over its tap.
 * Expects the window compiled in, RING_LINES, a power of two that is at least SIZE_H + STRIDE_H,
 * and indices that are window-local or row-major.
 *
 * Macros: ALONG_C, ALONG_W, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, LINE,
 * ON_CPU, RAGGED, REDUCTION, RING_LINES, SERIAL, SIZE_H, SIZE_W, STRIDE_H, STRIDE_W, TWO_D,
 * WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "slide_tiles.h"

#define TAP_BITS 16
#define NO_TAP ((1 << TAP_BITS) - 1)
#define PARTS 8
#define COLUMN_VECTORS (3 * LINE_VECTORS)

struct source_lines {
    values sum[LINE_VECTORS];
};

/* The runs of a row start at whole vectors here. */
typedef struct {
    ints key[COLUMN_VECTORS];
    values sum[COLUMN_VECTORS];
} columns;

typedef struct {
    ints key[LINE_VECTORS];
    values sum[LINE_VECTORS];
} list;

INLINE values finish(const call *k, const tile *t, const source_lines *from, offset at, place start,
                     offset i, offset count) {
    return READ_AT(VALUE, from->sum, at + (SIZE_W - 1) * t->step);
}

INLINE ints load_taps(const call *k, const tile *t, place start, offset i, coverage lanes) {
    fetch_for_later(t, &k->indices, along_run(start, i), index_bytes(INDEX_TYPE), false);
    ints tap = codes_of(k, load_indices(&k->indices, INDEX_TYPE, along_run(start, i), lanes),
                        origins_in_run(k, t, start, i) +
                            CONVERT(long, MAX(-starts_in_run(k, t, start, i), INTS(0))) *
                                k->coding.steps.w);
    if (!WINDOW_LOCAL) {
        /* From the first real column, a cell's column and row cannot be mistaken for each other. */
        ints code = AS_UNSIGNED(tap) < AS_UNSIGNED(INTS(SIZE_H * k->h.code)) ? tap : INTS(0);
        ints row = quotient(code, k->h.code), rest = code - row * INTS(k->h.code);
        ints column = quotient(rest, k->w.code);
        ints exact = tap == row * INTS(k->h.code) + column * INTS(k->w.code);
        column += MAX(-starts_in_run(k, t, start, i), INTS(0));
        tap = exact & (column < SIZE_W) ? row * SIZE_W + column : INTS(NO_TAP);
    }
    return AS_UNSIGNED(tap) < SIZE_H * SIZE_W ? tap : INTS(NO_TAP);
}

#if CLANG_VECTORS && defined(__AVX2__) && !AVX512 && VALUE_BYTES == 4
#define PACKS_BY_TABLE

/* For each mask of eight lanes, the numbers of those that it has, four bits each. */
#define NUMBER(m, i) (((m) >> i & 1u) * i << 4 * __builtin_popcount((m) & ((1 << i) - 1)))
#define ORDER(m)                                                                                   \
    NUMBER(m, 1) | NUMBER(m, 2) | NUMBER(m, 3) | NUMBER(m, 4) | NUMBER(m, 5) | NUMBER(m, 6) |      \
        NUMBER(m, 7)
#define ORDERS_4(m) ORDER(m), ORDER(m + 1), ORDER(m + 2), ORDER(m + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4(m + 4), ORDERS_4(m + 8), ORDERS_4(m + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16(m + 16), ORDERS_16(m + 32), ORDERS_16(m + 48)
constant uint lane_orders[] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};

INLINE offset append_eight(list *l, offset length, int8 key, int8 sum, int8 wanted) {
    uint bits = __builtin_ia32_movmskps256(PLAIN(float, 8, wanted));
    uint8 order = (uint8)lane_orders[bits] >> (uint8)(0, 4, 8, 12, 16, 20, 24, 28);
#define PACK_AT(array, lanes)                                                                      \
    ((UNALIGNED(int8) *)((int *)array + length))->v =                                              \
        RETYPED(int8, __builtin_ia32_permvarsi256(PLAIN(int, 8, lanes), PLAIN(int, 8, order)))
    PACK_AT(l->key, key);
    PACK_AT(l->sum, sum);
    return length + __builtin_popcount(bits);
}
#endif

/* Returns the list's new length. */
INLINE offset append(list *l, offset length, ints key, values sum, ints wanted) {
#if AVX512 && VALUE_BYTES == 4
#define PACKED(type, v)                                                                            \
    RETYPED(type, __builtin_ia32_compresssi512_mask(PLAIN(int, 16, v), PLAIN(int, 16, v), bits))
    ushort bits = LANE_BITS(wanted);
    WRITE_AT(int, l->key, length, PACKED(ints, key));
    WRITE_AT(float, l->sum, length, PACKED(values, sum));
    return length + __builtin_popcount(bits);
#elif defined(PACKS_BY_TABLE)
    length = append_eight(l, length, key.lo, as_int8(sum.lo), wanted.lo);
    return append_eight(l, length, key.hi, as_int8(sum.hi), wanted.hi);
#else
    int_lanes keys = {key}, counts = {wanted};
    value_lanes sums = {sum};
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        ((LANE_INT *)l->key)[length] = keys.lane[lane];
        ((VALUE *)l->sum)[length] = sums.lane[lane];
        length -= counts.lane[lane];
    }
    return length;
#endif
}

/* Takes in a row of windows, or with `real` false none. Returns how many sums it ends. */
INLINE offset merge_row(const call *k, const tile *t, offset row, bool real, columns *open,
                        list *ended) {
    offset length = 0, slot = 0;
    for (offset run = 0; run < t->in.count; run++) {
        place start = run_start(t, &t->in, row, run);
        offset at = t->in.in_line + run * (ALONG_W ? t->pitch : STRIDE_W * t->step);
        ROLLED
        for (offset i = 0; i < t->in.length; i += LANES, slot++) {
            coverage lanes = first_lanes(t->in.length - i);
            ints key =
                INTS(at + i) + LANE_NUMBERS + columns_on(t, i) * INTS((STRIDE_W - 1) * t->step);
            key = key << TAP_BITS | (real ? load_taps(k, t, start, i, lanes) : INTS(NO_TAP));
            fetch_for_later(t, &k->in, along_run(start, i), STORED_BYTES, !IS_BACKWARD);
            values sum = real ? load(&k->in, along_run(start, i), lanes) : VALUES(0);
            ints changed = key + STRIDE_H * SIZE_W != open->key[slot];
            length =
                append(ended, length, open->key[slot], open->sum[slot], changed & lanes.wanted);
            open->key[slot] = key;
            open->sum[slot] = changed ? sum : open->sum[slot] + sum;
        }
    }
    return length;
}

/* The list's windows start at `top`. Neighbours often name one cell, and each addition would wait
 * for the last, so parts of the list take turns. */
INLINE void deliver(const tile *t, offset top, list *l, offset length, source_lines *ring) {
    const int nowhere = LINE_VECTORS * LANES - 1;
    WRITE_AT(LANE_INT, l->key, length, INTS(NO_TAP));
    offset part_length = (length + PARTS - 1) / PARTS;
    ROLLED
    for (offset i = 0; i * LANES < part_length * PARTS; i++) {
        ints tap = l->key[i] & NO_TAP, row = quotient(tap, SIZE_W);
        ints cell = ((row + INTS(top)) & (RING_LINES - 1)) * (LINE_VECTORS * LANES) +
                    (l->key[i] >> TAP_BITS) + (tap - row * SIZE_W) * INTS(t->step);
        l->key[i] = tap == NO_TAP ? INTS(nowhere) : cell;
    }
    const LANE_INT *cells = (const LANE_INT *)l->key;
    ROLLED
    for (offset i = 0; i < part_length; i++) {
        UNROLL
        for (int j = 0; j < PARTS; j++)
            ((VALUE *)ring)[cells[j * part_length + i]] +=
                ((const VALUE *)l->sum)[j * part_length + i];
    }
}

INLINE void clear(const tile *t, source_lines *line) {
    ROLLED
    for (offset i = 0; i <= t->vectors + (SIZE_W - 1) * t->step / LANES; i++)
        line->sum[i] = VALUES(0);
}

/* Rows count from the top of the padding. One is complete when the windows have passed it and the
 * next row of them has ended their sums. */
INLINE void process(const call *k, place block) {
    source_lines ring[RING_LINES];
    columns open;
    list ended;
    tile t = tile_at(k, block);
    offset first = (MAX(t.top, 0) + STRIDE_H - 1) / STRIDE_H * STRIDE_H;
    offset first_output = t.first.h + k->h.pad;
    for (offset row = first_output; row < MIN(first + SIZE_H, first_output + t.rows); row++)
        clear(&t, &ring[row % RING_LINES]);
    for (offset slot = 0; slot < t.in.count * ((t.in.length + LANES - 1) / LANES); slot++) {
        open.key[slot] = INTS(NO_TAP);
        open.sum[slot] = VALUES(0);
    }
    for (offset row = first; row < first_output + t.rows + STRIDE_H; row++) {
        if (is_source_row(k, row) || is_source_row(k, row - STRIDE_H)) {
            offset length = merge_row(k, &t, row / STRIDE_H, is_source_row(k, row), &open, &ended);
            deliver(&t, row - STRIDE_H, &ended, row > first ? length : 0, ring);
        }
        if (row - STRIDE_H >= first_output)
            store_row(k, &t, row - STRIDE_H - first_output, &ring[(row - STRIDE_H) % RING_LINES]);
        if (row + SIZE_H < first_output + t.rows)
            clear(&t, &ring[(row + SIZE_H) % RING_LINES]);
    }
}

SLIDING_KERNEL(scatter_sliding)
