/* Large windows at stride 1, in time that hardly grows with the window. A block is a tile of
 * `tile_height` by `tile_width` outputs in `share` channels, made from the top down:
 *   - a row of every channel is staged in one padded line, so the passes below have no edges and
 *     fill their lanes however narrow the planes or few the channels;
 *   - along the line, runs of RUN cells are folded, and then the runs of each window;
 *   - down the rows, a window is the end of one block of SIZE_H rows and the start of the next
 *     (van Herk, Gil and Werman). Nothing is subtracted, so an infinity stays in its windows.
 * The gradient of a sum is the same sum over mirrored padding.
 * Expects the window compiled in, RUN, and LINE: the longest line, a multiple of LANES. */
#include "common/reduce.h"
#include "common/walk.h"

#define BACKWARD (FOLD == SPREAD_SUM)
#define KEEPS_CODES (FOLD == FOLD_MAX && INDEX_TYPE != TYPE_NONE)
#define SKIPS_NAN(k)                                                                               \
    (FOLD == FOLD_MAX && IS_FLOAT && ((k)->nan_rule == NAN_SKIP || (k)->nan_rule == NAN_FIRST_CELL))

/* Passes run over whole vectors, and so a little past a line's end. */
#define LINE_VECTORS (LINE / LANES + 3)

typedef struct {
    values value[LINE_VECTORS];
    ints code[KEEPS_CODES ? LINE_VECTORS : 1];
} line;

typedef struct {
    values value;
    ints code;
} part;

/* Some columns of a tile's row, as runs that are contiguous in memory. */
typedef struct {
    offset count, length, pitch;
    offset first, in_line; /* the first column, and where it goes */
} runs;

typedef struct {
    place first; /* output */
    offset channels, rows;
    offset top, left; /* where the first output's window starts */
    offset source_rows;
    offset step;    /* from a cell in the line to the next column's */
    offset vectors; /* of outputs in the line */
    runs in, out;
    place ahead;
} tile;

#if CLANG_VECTORS
#define READ_AT(type, array, i)                                                                    \
    (((const UNALIGNED(LANES_OF(type)) *)((const type *)(array) + (i)))->v)
#define WRITE_AT(type, array, i, v_)                                                               \
    (((UNALIGNED(LANES_OF(type)) *)((type *)(array) + (i)))->v = (v_))
#else
#define READ_AT(type, array, i) vload16(0, (const type *)(array) + (i))
#define WRITE_AT(type, array, i, v) vstore16(v, 0, (type *)(array) + (i))
#endif

INLINE part read_part(const line *l, offset i) {
    part p = {READ_AT(VALUE, l->value, i), KEEPS_CODES ? READ_AT(LANE_INT, l->code, i) : INTS(0)};
    return p;
}

INLINE void write_part(line *l, offset vector, part p) {
    l->value[vector] = p.value;
    if (KEEPS_CODES)
        l->code[vector] = p.code;
}

INLINE part read_cells(const line *l, offset i) {
    part p = {READ_AT(VALUE, l->value, i), INTS(0)};
    return p;
}

/* b starts `code` after a does. For a maximum they may overlap. */
INLINE part then(const call *k, part a, part b, offset code) {
    if (FOLD != FOLD_MAX) {
        a.value += b.value;
        return a;
    }
    ints wins = SKIPS_NAN(k) ? b.value > a.value : replaces(k, b.value, a.value, INTS(0));
    part p = {wins ? b.value : a.value, wins ? b.code + INTS(code) : a.code};
    return p;
}

INLINE part neutral_part(void) {
    part p = {VALUES(NEUTRAL), INTS(0)};
    return p;
}

INLINE runs runs_of(const tile *t, offset first, offset end, offset in_line, offset plane_pitch,
                    bool flat) {
    offset columns = end - first;
    runs along_rows = {t->channels, columns, plane_pitch, first, in_line};
    runs of_pixels = {flat ? 1 : columns, flat ? columns * t->channels : t->channels, t->step,
                      first, in_line * t->step};
    if (ALONG_W)
        return along_rows;
    return of_pixels;
}

INLINE tile tile_at(const call *k, place block) {
    offset source_width = BACKWARD ? k->w.output : k->w.input,
           width = BACKWARD ? k->w.input : k->w.output;
    offset height = BACKWARD ? k->h.input : k->h.output;
    tile t;
    t.first = moved(block, 0, block.h * k->tile.h, block.w * k->tile.w);
    t.first.c *= k->tile.c;
    t.channels = MIN(k->tile.c, k->channels - t.first.c);
    t.rows = MIN(k->tile.h, height - t.first.h);
    t.top = t.first.h - (BACKWARD ? SIZE_H - 1 - k->h.pad : k->h.pad);
    t.left = t.first.w - (BACKWARD ? SIZE_W - 1 - k->w.pad : k->w.pad);
    t.source_rows = BACKWARD ? k->h.output : k->h.input;
    t.step = ALONG_W ? 1 : t.channels;
    offset columns = MIN(k->tile.w, width - t.first.w), right = t.left + columns + SIZE_W - 1;
    offset first = MAX(t.left, 0), end = MAX(MIN(right, source_width), first);
    /* Planes side by side share the padding between them. */
    offset pitch = MAX(columns, MAX(end - t.left, right - first));
    bool flat = k->in.strides.w == t.channels && k->out.strides.w == t.channels &&
                (!KEEPS_CODES || k->indices.strides.w == t.channels);
    t.in = runs_of(&t, first, end, first - t.left, pitch, flat);
    t.out = runs_of(&t, t.first.w, t.first.w + columns, 0, pitch, flat);
    t.vectors =
        ((ALONG_W ? (t.channels - 1) * pitch + columns : columns * t.step) + LANES - 1) / LANES;
    /* What is fetched ahead: the next block's cells where planes are small, else rows further down.
     */
    bool small = t.source_rows * source_width <= 4096 && t.channels < k->channels;
    place ahead = {0, small ? t.channels : 0, 0, small ? 0 : 1 + 1024 / (t.vectors * LANES), 0};
    t.ahead = ahead;
    return t;
}

INLINE place run_start(const tile *t, const runs *r, offset row, offset run) {
    place p = moved(t->first, 0, row, r->first + (ALONG_W ? 0 : run));
    p.c += ALONG_W ? run : 0;
    return p;
}

INLINE place along_run(place p, offset i) {
    p.w += ALONG_W ? i : 0;
    p.c += ALONG_C ? i : 0;
    return p;
}

INLINE void fetch_for_later(const tile *t, const tensor *from, place p) {
    p.c += t->ahead.c;
    p.h += t->ahead.h;
    fetch(from, p, STORED_BYTES, 0);
}

/* How many columns on each lane is, `i` elements into a run. */
INLINE ints columns_on(const tile *t, offset i) {
    ints lanes = LANE_NUMBERS + INTS(i);
    return ALONG_W ? lanes : quotient(lanes, t->step);
}

INLINE ints counted_cells(const call *k, const tile *t, place start, offset i) {
    ints starts = INTS(start.w - k->w.pad) + columns_on(t, i);
    return counted_taps_in_lanes(&k->w, starts) *
           INTS(counted_taps(&k->h, window_at(&k->h, start.h)));
}

/* Runs are written in order, so what one spills over its end the next overwrites. */
INLINE void stage_row(const call *k, const tile *t, offset row, line *cells, ints *ordered) {
    for (offset run = 0; run < t->in.count; run++) {
        place start = run_start(t, &t->in, row, run);
        ROLLED
        for (offset i = 0; i < t->in.length; i += LANES) {
            fetch_for_later(t, &k->in, along_run(start, i));
            values v = load_or(&k->in, along_run(start, i), LANE_NUMBERS < INTS(t->in.length - i),
                               NEUTRAL);
            if (BACKWARD)
                v = divide(k, v, counted_cells(k, t, start, i));
            if (SKIPS_NAN(k)) {
                *ordered &= v == v;
                v = v == v ? v : VALUES(NEUTRAL);
            }
            WRITE_AT(VALUE, cells->value, t->in.in_line + run * t->in.pitch + i,
                     start_part(k, v).value);
        }
    }
}

INLINE part fold_run(const call *k, const tile *t, const line *cells, offset i) {
    part p = read_cells(cells, i);
    UNROLL
    for (int tap = 1; tap < RUN; tap++)
        p = then(k, p, read_cells(cells, i + tap * t->step), code_of(k, 0, 0, tap));
    return p;
}

INLINE part fold_window_row(const call *k, const tile *t, const line *cells,
                            const line *folded_runs, offset i) {
    if (RUN == SIZE_W)
        return fold_run(k, t, cells, i);
    part p = read_part(folded_runs, i);
    UNROLL
    for (int tap = RUN; tap + RUN <= SIZE_W; tap += RUN)
        p = then(k, p, read_part(folded_runs, i + tap * t->step), code_of(k, 0, 0, tap));
    if (FOLD == FOLD_MAX && SIZE_W % RUN)
        return then(k, p, read_part(folded_runs, i + (SIZE_W - RUN) * t->step),
                    code_of(k, 0, 0, SIZE_W - RUN));
    UNROLL
    for (int tap = SIZE_W - SIZE_W % RUN; tap < SIZE_W; tap++)
        p = then(k, p, read_cells(cells, i + tap * t->step), 0);
    return p;
}

/* Where nothing lies above the lowest value, the comparisons chose padding as readily as a cell. */
INLINE ints settle_codes(const call *k, part p, place corner, ints columns, offset count) {
    ints won = p.value != VALUES(LOWEST);
    if (!RARELY(!all_of(won, count)))
        return p.code;
    ints first = MAX(-INTS(corner.w) - columns, INTS(0)) * INTS(k->w.code) +
                 INTS(code_of(k, 0, MAX(-corner.h, 0), 0));
    return won ? p.code : IS_FLOAT && k->nan_rule == NAN_SKIP ? INTS(NO_CODE) : first;
}

INLINE void store_row(const call *k, const tile *t, offset row, const line *results) {
    for (offset run = 0; run < t->out.count; run++) {
        place start = run_start(t, &t->out, t->first.h + row, run);
        place corner = moved(start, 0, t->top + row, start.w - k->w.pad);
        ROLLED
        for (offset i = 0; i < t->out.length; i += LANES) {
            part p = read_part(results, run * t->out.pitch + i);
            place at = along_run(start, i);
            offset count = t->out.length - i;
            if (k->has_output) {
                fetch_for_later(t, &k->out, at);
                write_result(k, at,
                             BACKWARD ? p.value
                                      : finish_value(k, p.value, counted_cells(k, t, start, i)),
                             count);
            }
            if (!KEEPS_CODES)
                continue;
            ints columns = columns_on(t, i),
                 channels = ALONG_W ? INTS(0) : LANE_NUMBERS + INTS(i) - columns * INTS(t->step);
            longs origin = encode(&k->coding.steps, corner) +
                           CONVERT(long, columns) * k->coding.steps.w +
                           CONVERT(long, channels) * k->coding.steps.c;
            p.code -= INTS(code_of(k, 0, row, 0));
            store_indices(&k->indices, k->coding.type, at,
                          indices_of(k, settle_codes(k, p, corner, columns, count), origin), count);
        }
    }
}

/* NaN was skipped, but under this rule one in a window's first cell wins. */
INLINE void restore_first_cells(const call *k, const tile *t) {
    offset columns = MIN(k->tile.w, k->w.output - t->first.w);
    ROLLED
    for (offset i = 0; i < t->channels * t->rows * columns; i++) {
        place p = moved(t->first, 0, t->first.h + i / columns % t->rows, t->first.w + i % columns);
        p.c += i / columns / t->rows;
        box b = box_at(k, p);
        fold f = start_fold(k, first_code(k, &b));
        f.value = load(&k->in, cell_of(k, p, &b, 0, b.h.real.first, b.w.real.first), one_element());
        if (f.value.s0 != f.value.s0)
            finish_box(k, f, p, &b, 1);
    }
}

INLINE void process(const call *k, place block) {
    line cells, folded_runs, neutral, prefix, results, suffixes[SIZE_H];
    tile t = tile_at(k, block);
    offset reach = t.vectors + ((SIZE_W - 1) * t.step + LANES - 1) / LANES;
    offset run_reach = t.vectors + ((SIZE_W - RUN) * t.step + LANES - 1) / LANES;
    for (offset i = 0; i <= reach; i++) {
        cells.value[i] = VALUES(NEUTRAL);
        write_part(&neutral, i, neutral_part());
    }
    ints ordered = INTS(0) == INTS(0);
    offset first = MAX(t.top, 0), end = t.top + t.rows + SIZE_H - 1;
    for (offset row = first, slot = 0; row < end; row++, slot = slot == SIZE_H - 1 ? 0 : slot + 1) {
        bool real = row < t.source_rows;
        if (real)
            stage_row(k, &t, row, &cells, &ordered);
        ROLLED
        for (offset i = 0; real && RUN < SIZE_W && i < run_reach; i++)
            write_part(&folded_runs, i, fold_run(k, &t, &cells, i * LANES));

        const line *before = slot > 0 ? &prefix : &neutral;
        const line *above =
            row - first >= SIZE_H && slot < SIZE_H - 1 ? &suffixes[slot + 1] : &neutral;
        ROLLED
        for (offset i = 0; i < t.vectors; i++) {
            part p =
                real ? fold_window_row(k, &t, &cells, &folded_runs, i * LANES) : neutral_part();
            p.code += INTS(code_of(k, 0, row - t.top, 0));
            if (SIZE_H > 1) {
                write_part(&suffixes[slot], i, p);
                p = then(k, read_part(before, i * LANES), p, 0);
                write_part(&prefix, i, p);
                p = then(k, read_part(above, i * LANES), p, 0);
            }
            write_part(&results, i, p);
        }
        if (row - t.top >= SIZE_H - 1)
            store_row(k, &t, row - t.top - (SIZE_H - 1), &results);

        for (int r = SIZE_H - 2; r > 0 && slot == SIZE_H - 1 && row + 1 < end; r--) {
            ROLLED
            for (offset i = 0; i < t.vectors; i++)
                write_part(&suffixes[r], i,
                           then(k, read_part(&suffixes[r], i * LANES),
                                read_part(&suffixes[r + 1], i * LANES), 0));
        }
    }
    if (SKIPS_NAN(k) && k->nan_rule == NAN_FIRST_CELL && !all_of(ordered, LANES))
        restore_first_cells(k, &t);
}

WALKING_KERNEL(slide_separably)
