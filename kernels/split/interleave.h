/* Where the elements of a few channels go.
 *
 * On either side the channels form streams: each is a planar channel, or a tensor's interleaved
 * ones. VECTOR rows of the stream from channel f to l fill the vectors f to l. Expects:
 *   VECTOR        how many elements one has
 *   CHANNELS      of the whole, dropped ones too; at most 8
 *   JOINS         1 if the whole is the output
 *   WHOLE_PLANAR  1 if each channel of the whole is a stream
 *   PIECES, FIRSTS, LASTS, PLANAR
 *                 a hexadecimal digit a channel: its piece or CLP_NO_PIECE, that piece's first and
 *                 last channel, and 1 if it is planar
 * The first piece's whole_offset is that of channel 0. */
#ifndef CLP_KERNELS_SPLIT_INTERLEAVE_H
#define CLP_KERNELS_SPLIT_INTERLEAVE_H

#include "move.h"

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
    return first + ((vector - first) * VECTOR + lane) % stream_width(TO, vector);
}

/* Where a lane of the output's vectors is in the input's. */
INLINE int source_of(int vector, int lane) {
    int row = ((vector - stream_first(TO, vector)) * VECTOR + lane) / stream_width(TO, vector);
    int c = channel_in(vector, lane), first = stream_first(FROM, c);
    return first * VECTOR + row * stream_width(FROM, c) + c - first;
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
    return streams[c] + row * stream_width(in_whole, c) + (c - stream_first(in_whole, c)) * VECTOR;
}

INLINE global stored *element_at(global stored *const *streams, bool in_whole, int c, offset row) {
    return streams[c] + row * stream_width(in_whole, c) + c - stream_first(in_whole, c);
}

INLINE void move_rows(global stored *const *to, global stored *const *from, offset first,
                      offset rows) {
    for (offset row = first; row < rows; row++) {
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            if (IS_KEPT(c) || (JOINS && !ADDS))
                put_one(element_at(to, TO, c, row),
                        IS_KEPT(c) ? *element_at(from, FROM, c, row) : 0);
    }
}

#endif
