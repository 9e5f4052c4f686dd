/* A reduction for CPUs. With ALONG_KEPT, each lane has a result of its own, and a block is a `run`
 * of such vectors. Otherwise the lanes share the terms of a block's one result, and are joined at
 * the end. A work-item takes an even share of the pairs of a block and a part. A part is some
 * chunks, of `chunk_rows` by `chunk_terms` on the two innermost reduced axes. Several parts are
 * joined by loop_elements. See slots.h for the other macros.
 *
 * Macros: ACTIVATION, ALONG_KEPT, DTYPE, FUNCTION, LANES, LARGE_INPUTS, ON_CPU, OUTPUTS, RAGGED,
 * SPACINGS, TYPES, WIDE_OFFSETS, WIDE_VALUES. */
#include "../lib/pick.h"
#include "slots.h"

#define AHEAD 2048 /* bytes */
#define LONGEST_RUN (ALONG_KEPT ? 64 : 1)
#define ROWS_AT_ONCE 4
#define EACH_VECTOR(i, count)                                                                      \
    ROLLED                                                                                         \
    for (int i = 0; i < (ALONG_KEPT ? ((count) + LANES - 1) / LANES : 1); i++)
#define NEXT_REDUCED (INNER_REDUCED - 1)

/* Copies member by member, so that those which a function leaves alone cost nothing. */
INLINE void copy_tally(tally *to, const tally *from) {
    to->a = from->a, to->b = from->b, to->c = from->c, to->d = from->d, to->at = from->at;
}

/* Adds a line of terms to each of `count` results, a few rows at a time. */
INLINE void add_across(tally *tallies, const buffer *data, const offset *line, offset terms,
                       offset count, const clp_loop_arguments *k) {
    ROLLED
    for (offset x = 0; x < terms; x += ROWS_AT_ONCE) {
        offset rows = MIN(ROWS_AT_ONCE, terms - x), corner[SLOTS], at[SLOTS];
        move_along(corner, line, INNER_REDUCED, x, k);
        ROLLED
        for (offset i = 0; i < count; i += LANES) {
            tally t;
            copy_tally(&t, tallies + i / LANES);
            step_lanes(at, corner, 0, i, k);
            ROLLED
            for (offset row = 0; row < rows; row++, move_along(at, at, INNER_REDUCED, 1, k)) {
                values v[SLOTS];
                prefetch_slots(data, at, INNER_REDUCED, k->rows_ahead,
                               k->rows_ahead ? 0 : AHEAD / 2, k);
                add_term(FUNCTION, &t, v, load_slots(v, data, at, 0, count - i, k), k);
            }
            copy_tally(tallies + i / LANES, &t);
        }
    }
}

INLINE void add_along(tally *t, const buffer *data, const offset *line, offset terms,
                      const clp_loop_arguments *k) {
    values v[SLOTS];
    offset at[SLOTS], x = 0;
    ROLLED
    for (; x + LANES <= terms; x += LANES) {
        step_lanes(at, line, INNER_REDUCED, x, k);
        prefetch_slots(data, at, 0, 0, AHEAD, k);
        add_term(FUNCTION, t, v, load_slots(v, data, at, INNER_REDUCED, LANES, k), k);
    }
    if (x == terms)
        return;
    tally more;
    copy_tally(&more, t);
    step_lanes(at, line, INNER_REDUCED, x, k);
    add_term(FUNCTION, &more, v, load_slots(v, data, at, INNER_REDUCED, terms - x, k), k);
    ints real = LANE_NUMBERS < INTS(terms - x);
    t->a = real ? more.a : t->a, t->b = real ? more.b : t->b, t->c = real ? more.c : t->c;
    t->d = real ? more.d : t->d, t->at = real ? more.at : t->at;
}

INLINE void add_chunk(tally *totals, const buffer *data, const offset *corner, offset rows,
                      offset terms, offset count, bool is_first, const clp_loop_arguments *k) {
    tally tallies[LONGEST_RUN];
    offset at[SLOTS];
    EACH_VECTOR (i, count) {
        values v[SLOTS];
        move_along(at, corner, 0, i * LANES, k);
        if (is_first) {
            load_slots(v, data, at, ALONG_KEPT ? 0 : -1, count - i * LANES, k);
            clear_tally(FUNCTION, totals + i, v[0]);
        }
        clear_tally(FUNCTION, tallies + i, totals[i].a);
    }
    ROLLED
    for (offset row = 0; row < rows; row++) {
        move_along(at, corner, NEXT_REDUCED, row, k);
        if (ALONG_KEPT)
            add_across(tallies, data, at, terms, count, k);
        else
            add_along(tallies, data, at, terms, k);
    }
    EACH_VECTOR (i, count)
        if (is_first && FUNCTION != OF_MOMENTS)
            copy_tally(totals + i, tallies + i);
        else
            join_tallies(FUNCTION, totals + i, tallies + i);
}

/* The result is in lane 0. */
INLINE void join_lanes(tally *t) {
    UNROLL
    for (int apart = LANES / 2; apart > 0; apart /= 2) {
        ints from = LANE_NUMBERS ^ apart;
        tally more = {pick(t->a, t->a, from), pick(t->b, t->b, from), pick(t->c, t->c, from),
                      pick(t->d, t->d, from), pick_codes(t->at, t->at, from)};
        join_tallies(FUNCTION, t, &more);
    }
}

INLINE void store_partials(const tally *t, global partial *to, offset count) {
    value_lanes a = {t->a}, b = {t->b}, c = {t->c}, d = {t->d};
    int_lanes at = {t->at};
    ROLLED
    for (int i = 0; i < MIN(count, LANES); i++)
        to[i].a = a.lane[i], to[i].b = b.lane[i], to[i].c = c.lane[i], to[i].d = d.lane[i],
        to[i].at = at.lane[i];
}

LOOP_KERNEL(loop_reduce) {
    const clp_loop_arguments *k = &arguments;
    LIST_BUFFERS(data);
    offset width = k->shape[0], block = ALONG_KEPT ? k->run * LANES : 1,
           across = (width + block - 1) / block;
    offset length = k->shape[INNER_REDUCED], height = k->shape[NEXT_REDUCED];
    offset along = (length + k->chunk_terms - 1) / k->chunk_terms,
           down = (height + k->chunk_rows - 1) / k->chunk_rows;
    offset chunks = k->terms / (length * height) * along * down,
           blocks = k->results / width * across;
    offset share = (blocks * k->parts + ITEMS - 1) / ITEMS;
    offset end = MIN(((offset)ITEM + 1) * share, blocks * k->parts);
    ROLLED
    for (offset task = ITEM * share; task < end; task++) {
        offset part = task, outer = take(&part, blocks), first = take(&outer, across) * block;
        offset count = ALONG_KEPT ? MIN(block, width - first) : 1, origin[SLOTS], corner[SLOTS],
               at[SLOTS];
        offset first_chunk = k->parts > 1 ? chunks * part / k->parts : 0;
        offset end_chunk = k->parts > 1 ? chunks * (part + 1) / k->parts : chunks;
        seek_kept(origin, outer, 1, k);
        move_along(origin, origin, 0, first, k);
        tally totals[LONGEST_RUN];
        ROLLED
        for (offset chunk = first_chunk; chunk < end_chunk; chunk++) {
            offset rest = chunk, x = take(&rest, along) * k->chunk_terms,
                   row = take(&rest, down) * k->chunk_rows;
            seek_reduced(corner, origin, rest, 2, k);
            move_along(corner, corner, NEXT_REDUCED, row, k);
            move_along(corner, corner, INNER_REDUCED, x, k);
            add_chunk(totals, data, corner, MIN(k->chunk_rows, height - row),
                      MIN(k->chunk_terms, length - x), count, chunk == first_chunk, k);
        }
        ROLLED
        for (offset i = 0; i < count; i += LANES) {
            if (!ALONG_KEPT)
                join_lanes(totals);
            move_along(at, origin, 0, i, k);
            if (k->parts > 1)
                store_partials(&totals[i / LANES],
                               partial_at(scratch, part, outer * width + first + i, k), count - i);
            else
                store_results(&totals[i / LANES], data, at, ALONG_KEPT ? 0 : -1, count - i, k);
        }
    }
}
