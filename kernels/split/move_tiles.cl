/* Split and concat. A work-item takes a tile of columns and rows, and moves each piece's share of
 * it in the best way that the strides allow. TRANSPOSES is 1 to transpose squares in registers,
 * for pieces whose memory order is not the whole's.
 *
 * Macros: ADDS, DTYPE, LANES, ON_CPU, TRANSPOSES, WIDE_OFFSETS, WIDE_VALUES. */
#include "move.h"

#define LONG_RUN_BYTES 2048 /* from here on, streaming pays for a ragged head and tail */

typedef struct side {
    global stored *first; /* null for zeros */
    offset column_step, row_step;
} side;

INLINE side swapped(side s) {
    return (side){s.first, s.row_step, s.column_step};
}

INLINE global stored *cell(side s, offset column, offset row) {
    return s.first + column * s.column_step + row * s.row_step;
}

INLINE bool rows_start_lines(side s) {
    return ((size_t)s.first | s.row_step * sizeof(stored)) % LINE_BYTES == 0;
}

INLINE void move_cells(side to, side from, offset left, offset right, offset top, offset bottom) {
    for (offset row = top; row < bottom; row++)
        for (offset column = left; column < right; column++)
            put_one(cell(to, column, row), from.first ? *cell(from, column, row) : 0);
}

INLINE void move_runs(side to, side from, offset columns, offset rows, bool zeros, bool streams) {
    for (offset row = 0; row < rows; row++) {
        global stored *out = cell(to, 0, row), *in = cell(from, 0, row);
        offset i = streams ? -(size_t)out % LINE_BYTES / sizeof(stored) : 0;
        for (offset head = 0; head < i; head++)
            out[head] = zeros ? 0 : in[head];
        for (; i + LANES <= columns; i += LANES) {
            if (streams && !zeros && rows > 1) /* the hardware foresees a single run */
                fetch(in + i, PREFETCH_BYTES);
            put_lanes(out + i, zeros ? (stored_lanes)0 : get_lanes(in + i), streams);
        }
        if (ADDS)
            move_cells(to, from, i, columns, row, row + 1);
        else if (i < columns) /* copying some twice does no harm */
            put_lanes(out + columns - LANES,
                      zeros ? (stored_lanes)0 : get_lanes(in + columns - LANES), false);
    }
}

/* The even or the odd lanes of two vectors. Clang makes several instructions of the plain form. */
#if CLANG_VECTORS
#define FOUR_FROM(i) i, i + 2, i + 4, i + 6
#define ALTERNATE(type, a, b, i)                                                                   \
    __builtin_shufflevector(a, b, FOUR_FROM(i), FOUR_FROM(i + 8), FOUR_FROM(i + 16),               \
                            FOUR_FROM(i + 24))
#else
#define ALTERNATE(type, a, b, i) (i ? (type)(a.odd, b.odd) : (type)(a.even, b.even))
#endif

/* Each round deals the lanes out by one more bit of their number. */
#define DEFINE_TRANSPOSE(name, type)                                                               \
    INLINE void name(type v[LANES]) {                                                              \
        type dealt[LANES];                                                                         \
        UNROLL                                                                                     \
        for (int round = 1; round < LANES; round *= 2) {                                           \
            UNROLL                                                                                 \
            for (int i = 0; i < LANES / 2; i++) {                                                  \
                dealt[i] = ALTERNATE(type, v[2 * i], v[2 * i + 1], 0);                             \
                dealt[i + LANES / 2] = ALTERNATE(type, v[2 * i], v[2 * i + 1], 1);                 \
            }                                                                                      \
            UNROLL                                                                                 \
            for (int i = 0; i < LANES; i++)                                                        \
                v[i] = dealt[i];                                                                   \
        }                                                                                          \
    }

DEFINE_TRANSPOSE(transpose, stored_lanes)

INLINE void transpose_square(side to, side from, offset column, offset row, bool streams) {
    stored_lanes v[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        v[i] = get_lanes(cell(from, column + i, row));
    transpose(v);
    UNROLL
    for (int i = 0; i < LANES; i++)
        put_lanes(cell(to, column, row + i), v[i], streams);
}

#if CLANG_VECTORS && !ADDS && STORED_BYTES < 4 && defined(__ENDIAN_LITTLE__)
#define PER_WORD (4 / STORED_BYTES)
DEFINE_TRANSPOSE(transpose_words, uint16)

/* Narrow types are transposed as words that hold neighbouring columns, in squares a line wide.
 * Words shuffle faster, and planes a power of two apart would evict lines that were only partly
 * used. */
INLINE void transpose_lines(side to, side from, offset column, offset row, bool streams) {
    const uint bits = 8 * STORED_BYTES, mask = (1 << bits) - 1;
    uint16 lines[LANES * PER_WORD], v[LANES];
    ROLLED
    for (int i = 0; i < LANES * PER_WORD; i++)
        lines[i] = *(global const loose_line *)cell(from, column + i, row);
    ROLLED
    for (uint phase = 0; phase < PER_WORD; phase++) {
        UNROLL
        for (int i = 0; i < LANES; i++) {
            v[i] = 0;
            UNROLL
            for (uint k = 0; k < PER_WORD; k++)
                v[i] |= (lines[i * PER_WORD + k] >> phase * bits & mask) << k * bits;
        }
        transpose_words(v);
        UNROLL
        for (int i = 0; i < LANES; i++) {
            global stored *out = cell(to, column, row + i * PER_WORD + phase);
            if (streams)
                __builtin_nontemporal_store(v[i], (global uint16 *)out);
            else
                *(global loose_line *)out = v[i];
        }
    }
}
#else
#define PER_WORD 1
#define transpose_lines transpose_square
#endif

/* A copy covers the edges with squares that overlap. A sum must take their cells one by one. */
INLINE void transpose_squares(side to, side from, offset columns, offset rows, bool by_lines,
                              bool streams) {
    offset right = ADDS ? columns / LANES * LANES : columns,
           bottom = ADDS ? rows / LANES * LANES : rows, step = by_lines ? PER_WORD * LANES : LANES;
    bool wide = right > bottom; /* the inner loop takes the longer side, to keep streams few */
    long ahead = 2 * step * (wide ? from.column_step : 1) * sizeof(stored);
    for (offset outer = 0; outer < MIN(right, bottom); outer += step)
        for (offset inner = 0; inner < MAX(right, bottom); inner += step) {
            offset column = MIN(wide ? inner : outer, right - step);
            offset row = MIN(wide ? outer : inner, bottom - step);
            for (int i = 0; streams && i < step; i++) /* too many streams for the hardware */
                fetch(cell(from, column + i, row), ahead);
            if (by_lines)
                transpose_lines(to, from, column, row, streams);
            else
                transpose_square(to, from, column, row, streams);
        }
    move_cells(to, from, right, columns, 0, bottom);
    move_cells(to, from, 0, columns, bottom, rows);
}

/* The calls differ in constants, so that each loop is compiled without their tests. */
INLINE void move_block(side to, side from, offset columns, offset rows, bool may_stream) {
    bool full_lines = rows_start_lines(to) && columns * sizeof(stored) % LINE_BYTES == 0;
    bool contiguous = to.column_step == 1 && columns >= LANES;
    if (contiguous && (!from.first || from.column_step == 1)) {
        bool streams =
            !ADDS && may_stream && (full_lines || columns * sizeof(stored) >= LONG_RUN_BYTES);
        if (streams && from.first)
            move_runs(to, from, columns, rows, false, true);
        else if (streams)
            move_runs(to, from, columns, rows, true, true);
        else
            move_runs(to, from, columns, rows, !from.first, false);
    } else if (TRANSPOSES && contiguous && from.row_step == 1 && rows >= LANES) {
        if (PER_WORD > 1 && MIN(columns, rows) < PER_WORD * LANES)
            transpose_squares(to, from, columns, rows, false, false);
        else if (!ADDS && may_stream && full_lines)
            transpose_squares(to, from, columns, rows, true, true);
        else
            transpose_squares(to, from, columns, rows, true, false);
    } else {
        move_cells(to, from, 0, columns, 0, rows);
    }
}

SPLIT_KERNEL move_tiles(SPLIT_PARAMETERS) {
    LIST_PARTS(parts);
    offset at[CLP_SPLIT_AXES];
    find_corner(&a, get_global_id(0), a.tile_columns, a.tile_rows, at);
    offset low = at[a.axis], high = low + (a.axis == 0   ? a.tile_columns
                                           : a.axis == 1 ? a.tile_rows
                                                         : 1);
    for (int k = 0; k < a.count; k++) {
        const clp_piece *piece = &a.pieces[k];
        at[a.axis] = MAX(low, piece->start);
        offset share = MIN(high, piece->start + piece->size) - at[a.axis];
        if (share <= 0)
            continue;
        offset columns = a.axis == 0 ? share : MIN(a.tile_columns, a.shape[0] - at[0]);
        offset rows = a.axis == 1 ? share : MIN(a.tile_rows, a.shape[1] - at[1]);
        side in_whole = {whole + piece->whole_offset +
                             offset_at(&a, a.whole_strides, at, piece->start),
                         a.whole_strides[0], a.whole_strides[1]};
        side in_part = {parts[k] ? parts[k] + piece->offset +
                                       offset_at(&a, piece->strides, at, piece->start)
                                 : 0,
                        piece->strides[0], piece->strides[1]};
        side to = COPY(a.joins ? in_whole : in_part), from = COPY(a.joins ? in_part : in_whole);
        /* The inner loop follows the output, unless that is only a few elements. */
        bool swaps = rows >= LANES && (to.row_step == 1 || columns < 4);
        move_block(COPY(swaps ? swapped(to) : to), COPY(swaps ? swapped(from) : from),
                   swaps ? rows : columns, swaps ? columns : rows, a.streams);
    }
    finish_streams(a.streams);
}
