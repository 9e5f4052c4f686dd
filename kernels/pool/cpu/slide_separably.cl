/* Large windows, in time that hardly grows with the window. In each tile (see slide/tiles.h):
 *   - along the line, runs of RUN cells are reduced, and then the runs of each window;
 *   - down the rows, a window is the end of one block of SIZE_H rows and the start of the next
 *     (van Herk, Gil and Werman). Nothing is subtracted, so an infinity stays in its windows.
 * Taps are numbered from the tile's top, and wrap round: only differences are used.
 * Expects the window compiled in, and RUN, which is SIZE_W or a multiple of PHASES.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE,
 * LANES, LINE, NAN_RULE, ON_CPU, POWER, QUANTIZED, RAGGED, REDUCTION, RUN, SERIAL, SIZE_H, SIZE_W,
 * STRIDE_H, STRIDE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "shuffle.h"
#include "slide_tiles.h"

#define SKIPS_NAN(k) (MEETS_NAN && ((k)->nan_rule == NAN_SKIP || (k)->nan_rule == NAN_FIRST_CELL))
#define ROW_STRIDE (IS_BACKWARD ? 1 : STRIDE_H)

typedef struct {
    values value[LINE_VECTORS];
    taps tap[KEEPS_CODES ? LINE_VECTORS : 1];
} line;

typedef struct {
    values phase[PHASES][LINE_VECTORS];
} cells;

struct source_lines {
    const line *above, *below;
    bool nan;
};

INLINE part read_part(const line *l, offset i) {
    part p = {READ_AT(VALUE, l->value, i), KEEPS_CODES ? READ_AT(TAP, l->tap, i) : TAPS(0)};
    return p;
}

INLINE void write_part(line *l, offset vector, part p) {
    l->value[vector] = p.value;
    if (KEEPS_CODES)
        l->tap[vector] = p.tap;
}

INLINE part then(const call *k, part early, part late, bool nan) {
    return join(k, early, late, INTS(-1), nan);
}

INLINE values average(const call *k, const tile *t, values sum, place start, offset i) {
    if (k->divisor)
        return divide_evenly(k, sum);
    return divide(k, sum,
                  counted_taps_in_lanes(&k->w, starts_in_run(k, t, start, i)) *
                      INTS(counted_taps(&k->h, window_at(&k->h, start.h))));
}

/* The vector `i` elements into a run, which may be outside it. */
INLINE values load_cells(const call *k, const tile *t, place start, offset i, ints *unordered) {
    fetch_for_later(t, &k->in, along_run(start, i), STORED_BYTES, !IS_BACKWARD);
    values v = load_or(&k->in, along_run(start, i), lanes_in_row(i, t->in.length), NEUTRAL);
    if (MEETS_NAN)
        *unordered |= v != v;
    if (SKIPS_NAN(k))
        return v == v ? v : VALUES(NEUTRAL);
    return IS_BACKWARD ? average(k, t, v, start, i) : term_of(k, v);
}

/* Runs are written in order, so what one spills over its end the next overwrites. */
INLINE void stage_row(const call *k, const tile *t, offset row, cells *to, ints *unordered) {
    offset phase = (t->in.first - t->left) % PHASES;
    for (offset run = 0; run < t->in.count; run++) {
        place start = run_start(t, &t->in, row, run);
#if ALONG_W && STRIDE_W > 1
        offset at = t->in.in_line + run * t->pitch;
        ROLLED
        for (offset i = -phase; i < t->in.length; i += PHASES * LANES, at += SPACING * LANES) {
            values v[STRIDE_W], shuffled[STRIDE_W];
            UNROLL
            for (int j = 0; j < STRIDE_W; j++)
                v[j] = j < PHASES ? load_cells(k, t, start, i + j * LANES, unordered) : VALUES(0);
            IS_BACKWARD ? collect(v, shuffled) : deal(v, shuffled);
            UNROLL
            for (int j = 0; j < STRIDE_W; j++)
                IS_BACKWARD ? WRITE_AT(VALUE, to->phase[0], at + j * LANES, shuffled[j])
                            : WRITE_AT(VALUE, to->phase[j], at, shuffled[j]);
        }
#else
        offset at =
            t->in.in_line + (ALONG_W ? run * t->pitch : (phase + run * SPACING) / PHASES * t->step);
        ROLLED
        for (offset i = 0; i < t->in.length; i += LANES)
            WRITE_AT(VALUE, to->phase[(phase + run) % PHASES], at + i,
                     load_cells(k, t, start, i, unordered));
#endif
    }
}

INLINE part cell_at(const tile *t, const cells *row, offset i, int tap) {
    return taps_on(part_of(READ_AT(VALUE, row->phase[tap % PHASES], i + tap / PHASES * t->step)),
                   tap);
}

INLINE part run_at(const tile *t, const line *reduced_runs, offset i, int tap) {
    return taps_on(read_part(reduced_runs, i + tap / PHASES * t->step), tap);
}

INLINE part reduce_run(const call *k, const tile *t, const cells *row, offset i, bool nan) {
    part p = cell_at(t, row, i, 0);
    UNROLL
    for (int tap = 1; tap < RUN; tap++)
        p = COPY(then(k, p, cell_at(t, row, i, tap), nan));
    return p;
}

/* For a maximum, the last run may overlap the one before. */
#define WHOLE_RUNS_END (SIZE_W / RUN * RUN)
#define LAST_RUN ((SIZE_W - RUN) / PHASES * PHASES)
#define OVERLAPS (REDUCTION == REDUCE_MAX && LAST_RUN + RUN > WHOLE_RUNS_END)

INLINE part reduce_window_row(const call *k, const tile *t, const cells *row,
                              const line *reduced_runs, offset i, bool nan) {
    if (RUN == SIZE_W)
        return reduce_run(k, t, row, i, nan);
    part p = run_at(t, reduced_runs, i, 0);
    UNROLL
    for (int tap = RUN; tap < WHOLE_RUNS_END; tap += RUN)
        p = COPY(then(k, p, run_at(t, reduced_runs, i, tap), nan));
    if (OVERLAPS)
        p = COPY(then(k, p, run_at(t, reduced_runs, i, LAST_RUN), nan));
    UNROLL
    for (int tap = OVERLAPS ? LAST_RUN + RUN : WHOLE_RUNS_END; tap < SIZE_W; tap++)
        p = COPY(then(k, p, cell_at(t, row, i, tap), nan));
    return p;
}

/* Where nothing lies above the lowest value, the comparisons chose padding as readily as a cell. */
INLINE ints codes_for(const call *k, const tile *t, part p, place start, offset i, offset count) {
    offset top = start.h * STRIDE_H - k->h.pad;
    ints tap = CONVERT(LANE_INT, p.tap - TAPS((top - t->top) * SIZE_W));
    ints row = WINDOW_LOCAL ? INTS(0) : quotient(tap, SIZE_W);
    ints code = row * INTS(k->h.code) + (tap - row * SIZE_W) * INTS(k->w.code);
    ints won = p.value != VALUES(LOWEST);
    if (!RARELY(!all_of(won, count)))
        return code;
    ints first = MAX(-starts_in_run(k, t, start, i), INTS(0)) * INTS(k->w.code) +
                 INTS(code_of(k, 0, MAX(-top, 0), 0));
    return won ? code : IS_FLOAT && k->nan_rule == NAN_SKIP ? INTS(NO_CODE) : first;
}

INLINE values finish(const call *k, const tile *t, const source_lines *from, offset at, place start,
                     offset i, offset count) {
    part p = read_part(from->below, at);
    if (SIZE_H > 1)
        p = COPY(RARELY(from->nan) ? then(k, read_part(from->above, at), p, true)
                                   : then(k, read_part(from->above, at), p, false));
    if (KEEPS_CODES) {
        fetch_for_later(t, &k->indices, along_run(start, i), index_bytes(INDEX_TYPE), false);
        store_indices(&k->indices, INDEX_TYPE, along_run(start, i),
                      indices_of(k, finish_code(p.value, codes_for(k, t, p, start, i, count)),
                                 origins_in_run(k, t, start, i)),
                      count);
    }
    return activate(AVERAGES ? result_of(k, average(k, t, p.value, start, i)) : p.value,
                    k->epilogue);
}

/* NaN was skipped, but under this rule one in a window's first cell wins. */
INLINE void restore_first_cells(const call *k, const tile *t) {
    offset columns = MIN(k->tile.w, k->w.output - t->first.w);
    ROLLED
    for (offset i = 0; i < t->channels * t->rows * columns; i++) {
        place p = moved(t->first, 0, t->first.h + i / columns % t->rows, t->first.w + i % columns);
        p.c += i / columns / t->rows;
        box b = box_at(k, p);
        reduction f = start_reduction(k, first_code(k, &b));
        f.value = load(&k->in, cell_of(k, p, &b, 0, b.h.real.first, b.w.real.first), one_element());
        if (f.value.s0 == f.value.s0)
            continue;
        if (k->has_output)
            write_result(k, p, f.value, 1);
        if (KEEPS_CODES)
            store_indices(
                &k->indices, INDEX_TYPE, p,
                indices_of(k, f.code, origins(k, cell_of(k, p, &b, 0, 0, 0), one_element())), 1);
    }
}

typedef struct {
    cells row;
    line reduced_runs, neutral, prefix, suffixes[SIZE_H];
} workspace;

/* Reduces the staged row along its line, and adds it to the block of rows as its `slot`. */
INLINE void add_row(const call *k, const tile *t, workspace *w, int slot, const line *before,
                    offset number, bool nan) {
    offset reach = t->vectors + ((SIZE_W - RUN) / PHASES * t->step + LANES - 1) / LANES;
    ROLLED
    for (offset i = 0; RUN < SIZE_W && i < reach; i++)
        write_part(&w->reduced_runs, i, reduce_run(k, t, &w->row, i * LANES, nan));
    ROLLED
    for (offset i = 0; i < t->vectors; i++) {
        part p = taps_on(reduce_window_row(k, t, &w->row, &w->reduced_runs, i * LANES, nan),
                         number * SIZE_W);
        if (SIZE_H > 1) {
            write_part(&w->suffixes[slot], i, p);
            p = COPY(then(k, read_part(before, i * LANES), p, nan));
        }
        write_part(&w->prefix, i, p);
    }
}

/* Turns the block's rows into reductions from each to the block's end. */
INLINE void reduce_suffixes(const call *k, const tile *t, workspace *w, const line **rows,
                            bool nan) {
    for (int slot = SIZE_H - 2; slot > 0; slot--) {
        const line *later = rows[slot + 1];
        if (rows[slot] == &w->neutral)
            rows[slot] = later;
        else if (later != &w->neutral) {
            ROLLED
            for (offset i = 0; i < t->vectors; i++)
                write_part(&w->suffixes[slot], i,
                           then(k, read_part(&w->suffixes[slot], i * LANES),
                                read_part(later, i * LANES), nan));
        }
    }
}

INLINE void process(const call *k, place block) {
    workspace w;
    tile t = tile_at(k, block);
    for (offset i = 0; i <= t.vectors + ((SIZE_W - 1) / PHASES * t.step + LANES - 1) / LANES; i++) {
        for (int phase = 0; phase < PHASES; phase++)
            w.row.phase[phase][i] = VALUES(NEUTRAL);
        write_part(&w.neutral, i, part_of(VALUES(NEUTRAL)));
    }
    /* A run's last vector may hang over the end of its line. */
    for (int slot = 0; slot < SIZE_H; slot++)
        write_part(&w.suffixes[slot], t.vectors, part_of(VALUES(NEUTRAL)));
    write_part(&w.prefix, t.vectors, part_of(VALUES(NEUTRAL)));
    /* Each slot's row in this block, or what is left of the last block from there on. */
    const line *rows[SIZE_H + 1];
    for (int slot = 0; slot <= SIZE_H; slot++)
        rows[slot] = &w.neutral;
    source_lines from = {&w.neutral, &w.neutral, false};
    ints unordered = INTS(0);
    offset end = t.top + (t.rows - 1) * ROW_STRIDE + SIZE_H;
    for (offset row = MAX(t.top, 0), slot = 0; row < end; row++) {
        rows[slot] = &w.neutral;
        if (is_source_row(k, row)) {
            stage_row(k, &t, IS_BACKWARD ? row / STRIDE_H : row, &w.row, &unordered);
            from.nan = MEETS_NAN && !SKIPS_NAN(k) && !all_of(!unordered, LANES);
            if (RARELY(from.nan))
                add_row(k, &t, &w, slot, from.below, row - t.top, true);
            else
                add_row(k, &t, &w, slot, from.below, row - t.top, false);
            rows[slot] = &w.suffixes[slot];
            from.below = &w.prefix;
        }
        offset done = row - t.top - (SIZE_H - 1);
        from.above = rows[++slot];
        if (done >= 0 && done % ROW_STRIDE == 0)
            store_row(k, &t, done / ROW_STRIDE, &from);
        if (slot < SIZE_H || row + 1 == end)
            continue;
        if (RARELY(from.nan))
            reduce_suffixes(k, &t, &w, rows, true);
        else
            reduce_suffixes(k, &t, &w, rows, false);
        from.below = &w.neutral;
        slot = 0;
    }
    if (SKIPS_NAN(k) && k->nan_rule == NAN_FIRST_CELL && !all_of(!unordered, LANES))
        restore_first_cells(k, &t);
}

SLIDING_KERNEL(slide_separably)
