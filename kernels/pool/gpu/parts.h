/* A part is the reduction of some of a window's cells. Joining parts is associative, so windows
 * that overlap can share them. Padding counts as cells that hold NEUTRAL. */
#ifndef CLP_KERNELS_GPU_PARTS_H
#define CLP_KERNELS_GPU_PARTS_H

#include "../reduce.h"
#include "means.h"
#include "packets.h"

#define HAS_CODES (REDUCTION == REDUCE_MAX && INDEX_TYPE != TYPE_NONE)

typedef struct {
    VALUE value;
    offset code;
} part;

INLINE void set_part(part *to, part from) {
    to->value = from.value, to->code = from.code;
}

INLINE part empty_part(void) {
    return (part){NEUTRAL, 0};
}

/* What padding is read as. */
INLINE ulong padding_bits(const tensor *t) {
    return bits_of(QUANTIZED ? t->zero_point : NEUTRAL);
}

INLINE part cell_part(const call *k, VALUE v, offset code) {
    KNOW_DEFINITIONS(k);
    part cell = {LESS_ZERO_POINT(&k->in, v), code};
#if REDUCTION == REDUCE_LP
    cell.value = lp_raise(k, v);
#elif REDUCTION == REDUCE_MAX && IS_FLOAT
    if (k->nan_rule == NAN_SKIP || k->nan_rule == NAN_FIRST_CELL)
        cell.value = v == v ? v : LOWEST;
#endif
    return cell;
}

/* Every cell of `later` comes after those of `earlier`. */
INLINE part join(const call *k, part earlier, part later) {
    if (REDUCTION != REDUCE_MAX)
        return (part){earlier.value + later.value, earlier.code};
    KNOW_DEFINITIONS(k);
    bool wins = replaces(k, later.value, earlier.value, 0);
    return (part){wins ? later.value : earlier.value, wins ? later.code : earlier.code};
}

INLINE part recoded(part p, offset by) {
    return (part){p.value, p.code + by};
}

/* These make `more` the whole of `p` if it is the first that comes. */
INLINE void append(const call *k, part *p, part more, bool first) {
    set_part(p, first ? recoded(more, 0) : join(k, *p, more));
}

INLINE void prepend(const call *k, part *p, part more, bool first) {
    set_part(p, first ? recoded(more, 0) : join(k, more, *p));
}

/* Defines a function that reduces `count` windows over `cells`, with `code` from tap to tap.
 * Neighbours that overlap are each a suffix of the first of them and a prefix of what follows it,
 * which makes three joins a window however long it is (van Herk; Gil and Werman). The sizes are not
 * its arguments, as compilers would unroll the loops in part before they knew them, and keep the
 * arrays in memory. */
#define DEFINE_WINDOW_REDUCTION(name, count, size, stride, dilation)                               \
    INLINE void name(const call *k, part *windows, const part *cells, offset code) {               \
        int together = (dilation) > 1 ? 1 : ((size) + (stride)-1) / (stride);                      \
        part prefix = empty_part();                                                                \
        UNROLLED (i, count) {                                                                      \
            int later = i % together, first = (i - later) * (stride);                              \
            part suffix = empty_part();                                                            \
            UNROLLED (back, size) {                                                                \
                int tap = (size)-1 - back;                                                         \
                part cell = recoded(cells[first + tap * (dilation)], tap * code);                  \
                prepend(k, &suffix, cell, back == 0);                                              \
                if (!later && tap % (stride) == 0 && tap / (stride) < together &&                  \
                    i + tap / (stride) < (count))                                                  \
                    set_part(&windows[i + tap / (stride)], suffix);                                \
            }                                                                                      \
            if (!later)                                                                            \
                continue;                                                                          \
            UNROLLED (step, stride) {                                                              \
                int tap = (size) + (later - 1) * (stride) + step;                                  \
                part cell = recoded(cells[first + tap], tap * code);                               \
                append(k, &prefix, cell, tap == (size));                                           \
            }                                                                                      \
            set_part(&windows[i], recoded(join(k, windows[i], prefix), -later *(stride)*code));    \
        }                                                                                          \
    }

/* What joins cannot know: which cell is the first, where padding ties with it or it is NaN. */
INLINE void settle(const call *k, place p, part *best) {
    KNOW_DEFINITIONS(k);
    box b = box_at(k, p);
    offset first = first_code(k, &b);
    if (best->value == LOWEST)
        best->code = IS_FLOAT && k->nan_rule == NAN_SKIP ? NO_CODE : first;
    if (IS_FLOAT && k->nan_rule == NAN_FIRST_CELL && first != NO_CODE) {
        VALUE cell =
            value_at(&k->in, cell_of(k, p, &b, b.d.real.first, b.h.real.first, b.w.real.first));
        if (cell != cell)
            best->value = cell, best->code = first;
    }
}

INLINE void store_codes(const call *k, place p, const part *windows) {
    KNOW_DEFINITIONS(k);
    packet indices = filled_packet(0, 4);
    UNROLLED (e, OUT_VECTOR) {
        long origin = encode(&k->coding.steps, corner_of(k, element_of(p, e)));
        put_bits(&indices, e, INDEX_BYTES,
                 indices_of(k, finish_code(windows[e].value, windows[e].code), origin));
    }
    write_packet(&indices, address_of(&k->indices, p, INDEX_BYTES), OUT_VECTOR * INDEX_BYTES);
}

/* Stores the OUT_VECTOR outputs at `p`. */
INLINE void finish_vector(const call *k, place p, part *windows) {
    bool unsettled = REDUCTION == REDUCE_MAX && IS_FLOAT && k->nan_rule == NAN_FIRST_CELL;
    UNROLLED (e, OUT_VECTOR)
        unsettled |= HAS_CODES && windows[e].value == LOWEST;
    if (RARELY(unsettled)) {
        UNROLLED (e, OUT_VECTOR)
            settle(k, element_of(p, e), &windows[e]);
    }
    VALUE results[OUT_VECTOR];
    UNROLLED (e, OUT_VECTOR)
        results[e] = REDUCTION == REDUCE_SUM
                         ? activate(mean_at(k, element_of(p, e), windows[e].value), k->epilogue)
                         : finish_value(k, windows[e].value, counted_at(k, element_of(p, e)));
    if (!HAS_CODES || k->has_output)
        store_vector(k, p, results);
    if (HAS_CODES)
        store_codes(k, p, windows);
}

#endif
