/* A part is the fold of some of a window's cells. Joining parts is associative, so windows that
 * overlap can share them. Padding counts as cells that hold NEUTRAL. */
#ifndef CLP_KERNELS_GPU_PARTS_H
#define CLP_KERNELS_GPU_PARTS_H

#include "../common/reduce.h"
#include "means.h"
#include "packets.h"

#define HAS_CODES (FOLD == FOLD_MAX && INDEX_TYPE != TYPE_NONE)

typedef struct {
    VALUE value;
    offset code;
} part;

INLINE part empty_part(void) {
    part none = {NEUTRAL, 0};
    return none;
}

INLINE part cell_part(const call *k, VALUE v, offset code) {
    KNOW_DEFINITIONS(k);
    part cell = {v, code};
#if FOLD == FOLD_LP
    cell.value = lp_raise(k, v);
#elif FOLD == FOLD_MAX && IS_FLOAT
    if (k->nan_rule == NAN_SKIP || k->nan_rule == NAN_FIRST_CELL)
        cell.value = v == v ? v : LOWEST;
#endif
    return cell;
}

/* Every cell of `later` comes after those of `earlier`. */
INLINE part join(const call *k, part earlier, part later) {
    if (FOLD != FOLD_MAX) {
        earlier.value += later.value;
        return earlier;
    }
    KNOW_DEFINITIONS(k);
    bool wins = replaces(k, later.value, earlier.value, 0);
    part best = {wins ? later.value : earlier.value, wins ? later.code : earlier.code};
    return best;
}

INLINE part recoded(part p, offset by) {
    p.code += by;
    return p;
}

/* Defines a function that folds `count` windows over `cells`, with `code` from tap to tap.
 * Neighbours that overlap are each a suffix of the first of them and a prefix of what follows it,
 * which makes three joins a window however long it is (van Herk; Gil and Werman). The sizes are not
 * its arguments, as compilers would unroll the loops in part before they knew them, and keep the
 * arrays in memory. */
#define DEFINE_WINDOW_FOLD(name, count, size, stride, dilation)                                    \
    INLINE void name(const call *k, part *windows, const part *cells, offset code) {               \
        int together = (dilation) > 1 ? 1 : ((size) + (stride)-1) / (stride);                      \
        part prefix = empty_part();                                                                \
        UNROLL                                                                                     \
        for (int i = 0; i < (count); i++) {                                                        \
            int later = i % together, first = (i - later) * (stride);                              \
            part suffix = empty_part();                                                            \
            UNROLL                                                                                 \
            for (int tap = (size)-1; tap >= 0; tap--) {                                            \
                part cell = recoded(cells[first + tap * (dilation)], tap * code);                  \
                suffix = tap == (size)-1 ? cell : join(k, cell, suffix);                           \
                if (!later && tap % (stride) == 0 && tap / (stride) < together &&                  \
                    i + tap / (stride) < (count))                                                  \
                    windows[i + tap / (stride)] = suffix;                                          \
            }                                                                                      \
            if (!later)                                                                            \
                continue;                                                                          \
            UNROLL                                                                                 \
            for (int step = 0; step < (stride); step++) {                                          \
                int tap = (size) + (later - 1) * (stride) + step;                                  \
                part cell = recoded(cells[first + tap], tap * code);                               \
                prefix = tap == (size) ? cell : join(k, prefix, cell);                             \
            }                                                                                      \
            windows[i] = recoded(join(k, windows[i], prefix), -later * (stride)*code);             \
        }                                                                                          \
    }

/* What joins cannot know: which cell is the first, where padding ties with it or it is NaN. */
INLINE part settled(const call *k, place p, part best) {
    KNOW_DEFINITIONS(k);
    box b = box_at(k, p);
    offset first = first_code(k, &b);
    if (best.value == LOWEST)
        best.code = IS_FLOAT && k->nan_rule == NAN_SKIP ? NO_CODE : first;
    if (IS_FLOAT && k->nan_rule == NAN_FIRST_CELL && first != NO_CODE) {
        part cell = {
            value_at(&k->in, cell_of(k, p, &b, b.d.real.first, b.h.real.first, b.w.real.first)),
            first};
        return cell.value != cell.value ? cell : best;
    }
    return best;
}

INLINE void store_codes(const call *k, place p, const part *windows) {
    KNOW_DEFINITIONS(k);
    packet indices = filled_packet(0, 4);
    UNROLL
    for (int e = 0; e < OUT_VECTOR; e++) {
        long origin = encode(&k->coding.steps, corner_of(k, element_of(p, e)));
        put_bits(&indices, e, INDEX_BYTES, indices_of(k, windows[e].code, origin));
    }
    write_packet(&indices, address_of(&k->indices, p, INDEX_BYTES), OUT_VECTOR * INDEX_BYTES);
}

/* Stores the OUT_VECTOR outputs at `p`. */
INLINE void finish_vector(const call *k, place p, part *windows) {
    bool unsettled = FOLD == FOLD_MAX && IS_FLOAT && k->nan_rule == NAN_FIRST_CELL;
    UNROLL
    for (int e = 0; e < OUT_VECTOR; e++)
        unsettled |= HAS_CODES && windows[e].value == LOWEST;
    if (RARELY(unsettled)) {
        UNROLL
        for (int e = 0; e < OUT_VECTOR; e++)
            windows[e] = settled(k, element_of(p, e), windows[e]);
    }
    VALUE results[OUT_VECTOR];
    UNROLL
    for (int e = 0; e < OUT_VECTOR; e++)
        results[e] = FOLD == FOLD_SUM
                         ? mean_at(k, element_of(p, e), windows[e].value)
                         : finish_value(k, windows[e].value, counted_at(k, element_of(p, e)));
    if (!HAS_CODES || k->has_output)
        store_vector(k, p, results);
    if (HAS_CODES)
        store_codes(k, p, windows);
}

#endif
