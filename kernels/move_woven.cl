/* Split and concat of a few channels, which are the columns. A work-item takes a tile of rows,
 * LANES at a time, and shuffles them in registers.
 *
 * On either side the channels form streams: each is a planar channel, or a tensor's interleaved
 * ones. LANES rows of the stream from channel f to l fill the vectors f to l. Expects:
 *   CHANNELS      of the whole, dropped ones too; at most 8
 *   JOINS         1 if the whole is the output
 *   WHOLE_PLANAR  1 if each channel of the whole is a stream
 *   PIECES, FIRSTS, LASTS, PLANAR
 *                 a hexadecimal digit a channel: its piece or CLP_NO_PIECE, that piece's first and
 *                 last channel, and 1 if it is planar
 * The first piece's whole_offset is that of channel 0. */
#include "split/move.h"

#define DIGIT(table, c) ((int)((ulong)(table) >> 4 * (c)&15))
#define IS_KEPT(c) (DIGIT(PIECES, c) != CLP_NO_PIECE)
#define TO JOINS /* as `in_whole` */
#define FROM (!JOINS)

INLINE bool is_planar(bool in_whole, int c) {
    return in_whole ? WHOLE_PLANAR : DIGIT(PLANAR, c);
}

INLINE int stream_first(bool in_whole, int c) {
    return is_planar(in_whole, c) ? c : in_whole ? 0 : DIGIT(FIRSTS, c);
}

INLINE int stream_width(bool in_whole, int c) {
    return is_planar(in_whole, c) ? 1
           : in_whole             ? CHANNELS
                                  : DIGIT(LASTS, c) - DIGIT(FIRSTS, c) + 1;
}

INLINE bool has_memory(bool in_whole, int c) {
    return IS_KEPT(c) || (in_whole && (!WHOLE_PLANAR || (JOINS && !ADDS)));
}

INLINE int channel_in(int vector, int lane) {
    int first = stream_first(TO, vector);
    return first + ((vector - first) * LANES + lane) % stream_width(TO, vector);
}

/* Where a lane of the output's vectors is in the input's. */
INLINE int source_of(int vector, int lane) {
    int row = ((vector - stream_first(TO, vector)) * LANES + lane) / stream_width(TO, vector);
    int c = channel_in(vector, lane), first = stream_first(FROM, c);
    return first * LANES + row * stream_width(FROM, c) + c - first;
}

/* Compilers find one instruction for two inputs but not for more, so pairs are shuffled on their
 * own and then blended. */
INLINE stored_lanes woven(const stored_lanes *in, int vector) {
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

/* The start of channel c's stream at a row. */
INLINE global stored *stream_at(const clp_split_arguments *a, global stored *whole,
                                global stored *const *parts, const offset *at, bool in_whole,
                                int c) {
    int first = stream_first(in_whole, c), k = DIGIT(PIECES, c) % CLP_SPLIT_PIECES;
    if (in_whole)
        return whole + a->pieces[0].whole_offset + offset_at(a, a->whole_strides, at, -first);
    return parts[k] + a->pieces[k].offset +
           offset_at(a, a->pieces[k].strides, at, DIGIT(FIRSTS, c) - first);
}

INLINE global stored *vector_at(global stored *const *streams, bool in_whole, int c, offset row) {
    return streams[c] + row * stream_width(in_whole, c) + (c - stream_first(in_whole, c)) * LANES;
}

INLINE global stored *element_at(global stored *const *streams, bool in_whole, int c, offset row) {
    return streams[c] + row * stream_width(in_whole, c) + c - stream_first(in_whole, c);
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
            stored_lanes out = woven(in, c);
            if (has_memory(TO, c) && ADDS)
                add_kept(vector_at(to, TO, c, row), out, c);
            else if (has_memory(TO, c))
                set_lanes(vector_at(to, TO, c, row), out, streams);
        }
    }
}

SPLIT_KERNEL move_woven(SPLIT_PARAMETERS) {
    if (get_global_id(0) >= a.work_items)
        return;
    global stored *const parts[] = ALL_PARTS;
    global stored *to[CHANNELS], *from[CHANNELS];
    offset at[CLP_SPLIT_AXES], tile_rows = LANES < 16 ? LANES : (offset)a.tile_rows;
    find_corner(&a, (offset)get_global_id(0), CHANNELS, tile_rows, at);
    at[0] = 0;
    bool streams = CLANG_VECTORS && !ADDS && a.streams, by_vectors = true;
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        from[c] = has_memory(FROM, c) ? stream_at(&a, whole, parts, at, FROM, c) : 0;
        to[c] = has_memory(TO, c) ? stream_at(&a, whole, parts, at, TO, c) : 0;
        streams &= is_whole_vector(to[c]);
        by_vectors &=
            !ALIGNED_LANES || is_whole_vector((global stored *)((size_t)from[c] | (size_t)to[c]));
    }
    offset rows = MIN(tile_rows, (offset)a.shape[1] - at[1]);
    if (streams)
        move_vectors(to, from, rows, true);
    else if (by_vectors)
        move_vectors(to, from, rows, false);
    for (offset row = by_vectors ? rows / LANES * LANES : 0; row < rows; row++) {
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            if (IS_KEPT(c) || (JOINS && !ADDS))
                put_one(element_at(to, TO, c, row),
                        IS_KEPT(c) ? *element_at(from, FROM, c, row) : 0);
    }
    finish_streams(streams);
}
