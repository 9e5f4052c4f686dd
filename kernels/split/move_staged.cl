/* Split and concat along short rows, such as a pixel's channels, into outputs without gaps.
 *
 * Such rows seldom fill cache lines, so a work-item gathers some at a time in private memory, where
 * a vector may spill over into the next row, and streams whole lines from there. All counts are in
 * bytes.
 *
 * Macros: ADDS, DTYPE, LANES, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "move.h"

#define CHUNK_BYTES CLP_MAX_STAGED_ROW /* more, and reading and writing overlap less */

#if CLANG_VECTORS
typedef loose_line unit;
#define LOAD(space, from) (*(space const unit *)(from))
#define STORE(space, to, v) (*(space unit *)(to) = (v))
#define STREAM(to, v) __builtin_nontemporal_store(v, (global uint16 *)(to))
#else
typedef uchar16 unit;
#define LOAD(space, from) vload16(0, from)
#define STORE(space, to, v) vstore16(v, 0, to)
#define STREAM(to, v) vstore16(v, 0, to)
#endif
#define UNIT ((long)sizeof(unit))

typedef struct source {
    global const uchar *first; /* null for zeros */
    long length, step;
    long safe_rows; /* those from which a vector may be read on, as later rows follow */
} source;

INLINE source source_at(global const stored *first, long length, long step, long rows) {
    step *= sizeof(stored);
    return (source){(global const uchar *)first, length * sizeof(stored), step,
                    first ? rows - (UNIT + step - 1) / step : rows};
}

INLINE void gather_row(uchar *to, source from, long row, bool safe) {
    global const uchar *in = from.first + row * from.step;
    long i = 0;
    if (!from.first) {
        ROLLED
        for (; i < from.length; i += UNIT)
            STORE(private, to + i, (unit)0);
    } else if (safe) {
        ROLLED
        do {
            fetch(in + i, PREFETCH_BYTES);
            STORE(private, to + i, LOAD(global, in + i));
        } while ((i += UNIT) < from.length);
    } else {
        for (; i < from.length; i += sizeof(stored))
            *(stored *)(to + i) = *(global const stored *)(in + i);
    }
}

INLINE void flush(global uchar *to, const uchar *from, long length, bool streams) {
    long i = 0;
    for (; i < length && (size_t)(to + i) % LINE_BYTES; i++)
        to[i] = from[i];
    ROLLED
    for (; streams && i + UNIT <= length; i += UNIT)
        STREAM(to + i, LOAD(private, from + i));
    ROLLED
    for (; i + UNIT <= length; i += UNIT)
        STORE(global, to + i, LOAD(private, from + i));
    for (; i < length; i++)
        to[i] = from[i];
}

/* Where the output's next line starts, at or after this row. The tile's ends stay as they are. */
INLINE long line_at(global uchar *out, long width, long row, long rows) {
    long at = row * width;
    return row ? MIN(at + (long)(-(size_t)(out + at) % LINE_BYTES), rows * width) : 0;
}

/* Fills the lines that start in some rows of an output, each of which joins `count` sources'. */
INLINE void move_chunk(global uchar *out, long width, const source *from, int count, long top,
                       long bottom, long rows, bool streams, uchar *stage) {
    long start = line_at(out, width, top, rows), end = line_at(out, width, bottom, rows);
    long last = (end + width - 1) / width, safe = last, row = top;
    for (int k = 0; k < count; k++)
        safe = MIN(safe, from[k].safe_rows);
    uchar *to = stage;
    if (count == 2) /* the usual join, without a loop over its sources */
        for (source one = COPY(from[0]), other = COPY(from[1]); row < safe; row++, to += width) {
            gather_row(to, one, row, true);
            gather_row(to + one.length, other, row, true);
        }
    for (; row < safe; row++)
        for (int k = 0; k < count; to += from[k++].length)
            gather_row(to, from[k], row, true);
    for (; row < last; row++)
        for (int k = 0; k < count; to += from[k++].length)
            gather_row(to, from[k], row, row < from[k].safe_rows);
    flush(out + start, stage + start - top * width, end - start, streams);
}

/* Rows that are whole lines need no stage. Taking the parts in turn reads the whole in order. */
INLINE void deal_lines(global uchar *const *to, const source *from, int count, long rows) {
    for (long row = 0; row < rows; row++)
        for (int k = 0; k < count; k++) {
            global const uchar *in = from[k].first + row * from[k].step;
            global uchar *out = to[k] + row * from[k].length;
            ROLLED
            for (long i = 0, length = from[k].length; i < length; i += UNIT) {
                fetch(in + i, PREFETCH_BYTES);
                STREAM(out + i, LOAD(global, in + i));
            }
        }
}

SPLIT_KERNEL move_staged(SPLIT_PARAMETERS) {
    LIST_PARTS(parts);
    /* A chunk, the rows that finish its last line, and what a vector spills. */
    uint16 stage[(CHUNK_BYTES + CLP_MAX_STAGED_ROW) / sizeof(uint16) + 2];
    offset at[CLP_SPLIT_AXES];
    find_corner(&a, get_global_id(0), a.tile_columns, a.tile_rows, at);
    long rows = MIN(a.tile_rows, a.shape[1] - at[1]), width = a.shape[0] * sizeof(stored);
    source from[CLP_SPLIT_PIECES];
    global uchar *to[CLP_SPLIT_PIECES];
    bool whole_lines = a.streams && !a.joins;
    for (int k = 0; k < a.count; k++) {
        const clp_piece *piece = &a.pieces[k];
        global stored *in_whole =
            whole + piece->whole_offset + offset_at(&a, a.whole_strides, at, 0);
        global stored *in_part =
            parts[k] ? parts[k] + piece->offset + offset_at(&a, piece->strides, at, 0) : 0;
        from[k] = COPY(a.joins ? source_at(in_part, piece->size, piece->strides[1], rows)
                               : source_at(in_whole, piece->size, a.whole_strides[1], rows));
        to[k] = (global uchar *)(a.joins ? in_whole : in_part);
        whole_lines &= ((size_t)to[k] | from[k].length) % LINE_BYTES == 0;
    }
    if (whole_lines)
        deal_lines(to, from, a.count, rows);
    for (long top = 0, chunk = CHUNK_BYTES / width; !whole_lines && top < rows; top += chunk) {
        long bottom = MIN(top + chunk, rows);
        if (a.joins)
            move_chunk(to[0], width, from, a.count, top, bottom, rows, a.streams, (uchar *)stage);
        for (int k = 0; !a.joins && k < a.count; k++) {
            source one = COPY(from[k]);
            move_chunk(to[k], one.length, &one, 1, top, bottom, rows, a.streams, (uchar *)stage);
        }
    }
    finish_streams(a.streams);
}
