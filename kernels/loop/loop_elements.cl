/* Any loop, an element at a time. For a map, a work-item makes EACH results, a work-group apart.
 * For a reduction it takes one of a result's `parts`, whose terms are interleaved. If there are
 * several, later launches join them: the work-items from JOINING on in groups of `fan`, and those
 * from FINISHING on the rest. See slots.h for the macros.
 *
 * Macros: ACTIVATION, DTYPE, EACH, FUNCTION, KEPT, LANES, LARGE_INPUTS, ON_CPU, OUTPUTS, RAGGED,
 * REDUCED, SPACINGS, TYPES, WIDE_OFFSETS, WIDE_VALUES. */
#include "slots.h"

/* All loads come first, since a store might otherwise hold up the next. */
INLINE void map_elements(const buffer *data, const clp_loop_arguments *k, offset first,
                         offset group) {
    offset at[EACH][SLOTS];
    values v[EACH][SLOTS];
    longs wholes[EACH];
    if (first >= (offset)k->results)
        return;
    UNROLLED (i, EACH) {
        seek_kept(at[i], first + i * group < (offset)k->results ? first + i * group : first, 0, k);
        wholes[i] = load_slots(v[i], data, at[i], -1, 1, k);
    }
    UNROLLED (i, EACH) {
        apply(FUNCTION_OF(k), v[i], wholes[i], k);
        if (first + i * group < (offset)k->results)
            store_slots(v[i], data, at[i], -1, 1, false, k);
    }
}

/* A work-item owns a line of the output, and adds to it in order. */
INLINE void scatter(const buffer *data, const offset *at, values term, longs index,
                    const clp_loop_arguments *k) {
    span s;
    find_span(&s, OUT(0), at, -1, 1, k);
    if (!is_in_range(index, k))
        return;
    s.at += index * k->index_stride;
    store_values(data[OUT(0)], TYPE_OF(k, OUT(0)), &s,
                 load_values(data[OUT(0)], TYPE_OF(k, OUT(0)), &s) + term, false);
}

INLINE void reduce_part(tally *total, const buffer *data, const offset *origin, offset term,
                        const clp_loop_arguments *k) {
    offset terms = k->terms, at[SLOTS];
    clear_tally(FUNCTION_OF(k), total, 0);
    ROLLED
    while (term < terms) {
        tally chunk;
        clear_tally(FUNCTION_OF(k), &chunk, total->a);
        offset count = MIN((terms - term + k->parts - 1) / k->parts, CHUNK_TERMS);
#ifdef FUNCTION
        UNROLL_BY_4
#endif
        for (offset i = 0; i < count; i++, term += k->parts) {
            values v[SLOTS];
            seek_reduced(at, origin, term, 0, k);
            longs whole = load_slots(v, data, at, -1, 1, k);
            if (FUNCTION_OF(k) == OF_MOMENTS && term < k->parts)
                chunk.a = v[0];
            if (FUNCTION_OF(k) == SCATTER)
                scatter(data, at, v[0], whole, k);
            add_term(FUNCTION_OF(k), &chunk, v, whole, k);
        }
        join_tallies(FUNCTION_OF(k), total, &chunk);
    }
}

INLINE void join_parts(tally *total, global long *scratch, offset result, offset first, offset end,
                       offset step, const clp_loop_arguments *k) {
    clear_tally(FUNCTION_OF(k), total, 0);
    UNROLL_BY_4
    for (offset part = first; part < end; part += step) {
        global const partial *p = partial_at(scratch, part, result, k);
        tally more = {p->a, p->b, p->c, p->d, p->at};
        join_tallies(FUNCTION_OF(k), total, &more);
    }
}

/* With every function in it, this is too long for a CPU's driver to compile thrice: see KERNEL. */
#if CLANG_VECTORS && !defined(FUNCTION)
ROUTINE
#else
INLINE
#endif
void run_item(const buffer *data, global long *scratch, const clp_loop_arguments *k, size_t item,
              size_t in_group, size_t group) {
    if (FUNCTION_OF(k) < FIRST_REDUCTION) {
        map_elements(data, k, (item - in_group) * EACH + in_group, group);
        return;
    }
    int level = k->parts > 1 ? item / JOINING : 0;
    offset result = item - level * JOINING, part;
    offset parts = level == 0 ? k->parts : level == 1 ? (k->parts + k->fan - 1) / k->fan : 1;
    if (result >= (offset)k->results * parts)
        return;
    if (k->parts_inner) {
        part = take(&result, parts);
    } else {
        part = result;
        result = take(&part, k->results);
    }
    offset origin[SLOTS];
    seek_kept(origin, result, 0, k);
    tally total;
    part *= level == 1 ? k->fan : 1;
    if (level == 0)
        reduce_part(&total, data, origin, part, k);
    else
        join_parts(&total, scratch, result, part,
                   level == 1 ? MIN(part + k->fan, k->parts) : k->parts, level == 1 ? 1 : k->fan,
                   k);
    if (level < 2 && k->parts > 1) {
        global partial *p = partial_at(scratch, part, result, k);
        p->a = total.a, p->b = total.b, p->c = total.c, p->d = total.d, p->at = total.at;
    } else if (FUNCTION_OF(k) != SCATTER) {
        store_results(&total, data, origin, -1, 1, k);
    }
}

LOOP_KERNEL(loop_elements) {
    LIST_BUFFERS(data);
    run_item(data, scratch, &arguments, get_global_id(0), get_local_id(0), get_local_size(0));
}
