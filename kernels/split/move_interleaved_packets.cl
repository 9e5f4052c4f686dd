/* Split and concat of a few channels, which are the columns, for GPUs. A work-item takes the VECTOR
 * rows that make 16 bytes of a channel.
 *
 * Macros: ADDS, CHANNELS, DTYPE, FIRSTS, JOINS, LANES, LASTS, ON_CPU, PIECES, PLANAR, VECTOR,
 * WHOLE_PLANAR, WIDE_OFFSETS, WIDE_VALUES. */
#define PACKET_WORDS 4
#include "../lib/packet.h"
#include "interleave.h"

SPLIT_KERNEL move_interleaved_packets(SPLIT_PARAMETERS) {
    if (get_global_id(0) >= a.work_items)
        return;
    LIST_PARTS(parts);
    global stored *to[CHANNELS], *from[CHANNELS];
    offset at[CLP_SPLIT_AXES];
    find_corner(&a, (offset)get_global_id(0), CHANNELS, VECTOR, at);
    at[0] = 0;
    size_t addresses = 0;
    UNROLLED (c, CHANNELS) {
        from[c] = has_memory(FROM, c) ? stream_at(&a, whole, parts, at, FROM, c) : 0;
        to[c] = has_memory(TO, c) ? stream_at(&a, whole, parts, at, TO, c) : 0;
        addresses |= (size_t)from[c] | (size_t)to[c];
    }
    offset rows = MIN(VECTOR, (offset)a.shape[1] - at[1]);
    if (RARELY(rows < VECTOR || addresses % sizeof(uint4))) {
        move_rows(to, from, 0, rows);
        return;
    }

    packet in[CHANNELS] = {{{0}}};
    UNROLLED (c, CHANNELS)
        if (has_memory(FROM, c))
            read_packet(&in[c], vector_at(from, FROM, c, 0), sizeof(packet));
    UNROLLED (c, CHANNELS) {
        if (!has_memory(TO, c))
            continue;
        packet old = filled_packet(0, 4), out = filled_packet(0, 4);
        if (ADDS)
            read_packet(&old, vector_at(to, TO, c, 0), sizeof(packet));
        UNROLLED (i, VECTOR) {
            int source = source_of(c, i);
            stored held = stored_in(&old, i),
                   moved = stored_in(&in[source / VECTOR], source % VECTOR);
            put_stored(&out, i,
                       !IS_KEPT(channel_in(c, i)) ? held
                       : ADDS                     ? sum_of(held, moved)
                                                  : moved);
        }
        write_packet(&out, vector_at(to, TO, c, 0), sizeof(packet));
    }
}
