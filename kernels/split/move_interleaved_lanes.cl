/* Split and concat of a few channels, which are the columns, for CPUs. A work-item takes a tile of
 * rows, LANES at a time, and shuffles them in registers.
 *
 * Macros: ADDS, CHANNELS, DTYPE, FIRSTS, JOINS, LANES, LASTS, ON_CPU, PIECES, PLANAR, WHOLE_PLANAR,
 * WIDE_OFFSETS, WIDE_VALUES. */
#define VECTOR LANES
#include "interleave.h"

typedef union {
    stored_lanes all;
    stored lane[LANES];
} stored_array;

/* Compilers find one instruction for two inputs but not for more, so pairs are shuffled on their
 * own and then blended. */
INLINE stored_lanes interleaved(const stored_lanes *in, int vector) {
    stored_lanes result = 0;
    UNROLL
    for (int pair = 0; pair < CHANNELS; pair += 2) {
        stored_array low = {in[pair]}, high = {in[MIN(pair + 1, CHANNELS - 1)]}, taken, wanted;
        UNROLL
        for (int i = 0; i < LANES; i++) {
            int at = source_of(vector, i) - pair * LANES;
            wanted.lane[i] = at >= 0;
            taken.lane[i] = at & LANES ? high.lane[at & (LANES - 1)] : low.lane[at & (LANES - 1)];
        }
        result = wanted.all != (stored_lanes)0 ? taken.all : result;
    }
    return result;
}

/* Adding zero would change -0, so dropped lanes get their old bits back. */
INLINE void add_kept(global stored *to, stored_lanes v, int vector) {
    stored_array old = {get_lanes(to)}, sum = {sum_of(old.all, v)};
    UNROLL
    for (int i = 0; i < LANES; i++)
        if (!IS_KEPT(channel_in(vector, i)))
            sum.lane[i] = old.lane[i];
    set_lanes(to, sum.all, false);
}

INLINE void move_vectors(global stored *const *to, global stored *const *from, offset rows,
                         bool streams) {
    for (offset row = 0; row + LANES <= rows; row += LANES) {
        stored_lanes in[CHANNELS];
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            in[c] =
                has_memory(FROM, c) ? get_lanes(vector_at(from, FROM, c, row)) : (stored_lanes)0;
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            stored_lanes out = interleaved(in, c);
            if (has_memory(TO, c) && ADDS)
                add_kept(vector_at(to, TO, c, row), out, c);
            else if (has_memory(TO, c))
                set_lanes(vector_at(to, TO, c, row), out, streams);
        }
    }
}

SPLIT_KERNEL move_interleaved_lanes(SPLIT_PARAMETERS) {
    if (get_global_id(0) >= a.work_items)
        return;
    LIST_PARTS(parts);
    global stored *to[CHANNELS], *from[CHANNELS];
    offset at[CLP_SPLIT_AXES], tile_rows = a.tile_rows;
    find_corner(&a, (offset)get_global_id(0), CHANNELS, tile_rows, at);
    at[0] = 0;
    bool streams = CLANG_VECTORS && !ADDS && a.streams;
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        from[c] = has_memory(FROM, c) ? stream_at(&a, whole, parts, at, FROM, c) : 0;
        to[c] = has_memory(TO, c) ? stream_at(&a, whole, parts, at, TO, c) : 0;
        streams &= is_whole_vector(to[c]);
    }
    offset rows = MIN(tile_rows, (offset)a.shape[1] - at[1]);
    if (streams)
        move_vectors(to, from, rows, true);
    else
        move_vectors(to, from, rows, false);
    move_rows(to, from, rows / LANES * LANES, rows);
    finish_streams(streams);
}
