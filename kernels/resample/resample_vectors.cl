/* Resampling for CPUs, with lanes along the channels if ALONG_CHANNELS, and else along rows. A unit
 * is one vector's columns. A work-item takes an even share of the rows of each block of units,
 * whose taps it looks up in a table. See call.h for the other macros.
 *
 * Macros: ALONG_CHANNELS, BACKWARD, DTYPE, LANES, ON_CPU, RAGGED, RULE_D, RULE_H, RULE_W,
 * WIDE_OFFSETS, WIDE_VALUES. */
#include "../lib/pick.h"
#include "call.h"

#define AHEAD 2048 /* bytes */
#define UNIT (ALONG_CHANNELS ? 1 : LANES)
#define FORWARD_TAPS(rule) (is_linear(rule) ? 2 : 1)
#define COLUMN_TAPS (BACKWARD ? k->w.most_taps : FORWARD_TAPS(RULE_W))

DEFINE_ACCESS(stored, STORED, STORED_BYTES)

/* One tap of a unit. Its cells lie `from` past `base`, and under `span`. A lane that lacks it has
 * -1. */
typedef struct {
    ints from;
    values weights;
    int base, span;
} column_tap;

INLINE void tabulate(column_tap *table, int column, const clp_resample_arguments *k) {
    taps found[UNIT];
    ROLLED
    for (int i = 0; i < UNIT; i++)
        find_taps(&found[i], AXIS_W, MIN(column + i, OUT_LENGTH(w) - 1));
    ROLLED
    for (int j = 0; j < COLUMN_TAPS; j++) {
        int_lanes cells;
        value_lanes weights;
        int lowest = INT_MAX, highest = NO_CELL;
        ROLLED
        for (int i = 0; i < UNIT; i++) {
            COORDINATE weight = 0;
            int cell = j < found[i].count ? tap_at(&found[i], AXIS_W, j, &weight) : NO_CELL;
            cells.lane[i] = cell, weights.lane[i] = weight;
            lowest = cell == NO_CELL ? lowest : MIN(lowest, cell), highest = MAX(highest, cell);
        }
        table[j].base = MIN(lowest, MAX(highest, 0)), table[j].span = highest + 1 - table[j].base;
        table[j].from = ALONG_CHANNELS  ? INTS(0)
                        : cells.all < 0 ? INTS(-1)
                                        : cells.all - table[j].base;
        table[j].weights = ALONG_CHANNELS ? VALUES(weights.lane[0]) : weights.all;
    }
}

/* Returns how many rows of `in` make one of `out`. */
INLINE int list_rows(offset *starts, COORDINATE *shares, offset plane, int d, int h,
                     const clp_resample_arguments *k) {
    taps deep, down;
    find_taps(&deep, AXIS_D, d);
    find_taps(&down, AXIS_H, h);
    int count = 0;
    for (int l = 0; l < deep.count; l++)
        for (int r = 0; r < down.count && count < ROW_TAPS; r++) {
            COORDINATE first, second;
            int layer = tap_at(&deep, AXIS_D, l, &first), row = tap_at(&down, AXIS_H, r, &second);
            starts[count] = plane + layer * k->in.d + row * k->in.h, shares[count] = first * second;
            count += layer != NO_CELL && row != NO_CELL;
        }
    return !BACKWARD && IS_FLOAT ? FORWARD_TAPS(RULE_D) * FORWARD_TAPS(RULE_H) : count;
}

INLINE values read_first(global const stored *in, offset at, offset count,
                         const clp_resample_arguments *k) {
    return widen(
        read_stored(in, at, at, ALONG_CHANNELS ? at + count : k->in.end, first_lanes(count)));
}

INLINE values read_tap(global const stored *in, offset at, const column_tap *tap, offset lanes,
                       const clp_resample_arguments *k) {
    if (BACKWARD)
        PREFETCH((size_t)(in + at) + AHEAD, 2);
    if (ALONG_CHANNELS)
        return RARELY(lanes < LANES) ? read_first(in, at, lanes, k) : widen(READ(STORED, in + at));
    if (RARELY(tap->span > 2 * LANES))
        return widen(read_stored(in, at, 0, 0, picked_lanes(tap->from < 0 ? INTS(0) : tap->from)));
    values low = read_first(in, at, tap->span, k);
    return pick(low, tap->span > LANES ? read_first(in, at + LANES, tap->span - LANES, k) : low,
                tap->from);
}

INLINE values blend(global const stored *in, const offset *starts, const COORDINATE *shares,
                    int rows, const column_tap *table, offset lanes,
                    const clp_resample_arguments *k) {
    values sum = BORDER;
    for (const column_tap *tap = table; tap < table + COLUMN_TAPS && rows > 0; tap++) {
        if ((BACKWARD || RULE_W == BY_CONSTANT) && tap->span == 0)
            continue;
        offset column = tap->base * (ALONG_CHANNELS ? k->in.w : 1);
        values part = read_tap(in, starts[0] + column, tap, lanes, k);
#if IS_FLOAT
        part *= shares[0];
        for (int r = 1; r < rows; r++)
            part += shares[r] * read_tap(in, starts[r] + column, tap, lanes, k);
        part = sum + tap->weights * part;
#endif
        sum = !ALONG_CHANNELS && (BACKWARD || RULE_W == BY_CONSTANT) ? (tap->from < 0 ? sum : part)
                                                                     : part;
    }
    return sum;
}

#define PARAMETERS                                                                                 \
    global const stored *in, global stored *out, const clp_resample_arguments arguments
#define NAMES in, out, arguments

KERNEL(WHOLE_VECTORS, resample_vectors, PARAMETERS, NAMES) {
    const clp_resample_arguments *k = &arguments;
    int width = OUT_LENGTH(w), block = TABLE_TAPS / COLUMN_TAPS * UNIT;
    offset planes = ALONG_CHANNELS ? 1 : k->channels,
           rows = k->batch * planes * OUT_LENGTH(d) * OUT_LENGTH(h);
    offset all = (width + block - 1) / block * rows, share = (all + ITEMS - 1) / ITEMS;
    column_tap table[TABLE_TAPS];
    offset starts[ROW_TAPS];
    COORDINATE shares[ROW_TAPS];
    ROLLED
    for (offset next = ITEM * share, end = MIN(next + share, all); next < end;) {
        int first = next / rows * block, columns = MIN(block, width - first);
        ROLLED
        for (int x = 0; x < columns; x += UNIT)
            tabulate(table + x / UNIT * COLUMN_TAPS, first + x, k);
        offset n = next % rows, h = take(&n, OUT_LENGTH(h)), d = take(&n, OUT_LENGTH(d)),
               c = take(&n, planes);
        ROLLED
        for (; n < k->batch && next < end; next++) {
            int count =
                list_rows(starts, shares, k->in.offset + n * k->in.n + c * k->in.c, d, h, k);
            global stored *row =
                out + k->out.offset + n * k->out.n + c * k->out.c + d * k->out.d + h * k->out.h;
            ROLLED
            for (int x = 0; x < columns; x += UNIT) {
                ROLLED
                for (offset i = 0; i < (ALONG_CHANNELS ? k->channels : 1); i += LANES) {
                    offset lanes = ALONG_CHANNELS ? k->channels - i : columns - x;
                    values v = blend(in + i, starts, shares, count, table + x / UNIT * COLUMN_TAPS,
                                     lanes, k);
                    stream_stored(row + (first + x) * (ALONG_CHANNELS ? k->out.w : 1) + i,
                                  narrow(v), lanes, k->streams);
                }
            }
            if (++h == OUT_LENGTH(h) && (h = 0, ++d == OUT_LENGTH(d)) && (d = 0, ++c == planes))
                c = 0, n++;
        }
    }
    finish_streams(k->streams);
}
