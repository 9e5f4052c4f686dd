/* Split and concat of a few channels, which are the columns, for GPUs. A work-item takes the VECTOR
 * rows that make 16 bytes of a channel. */
#include "split/weave.h"

SPLIT_KERNEL move_strands(SPLIT_PARAMETERS) {
    if (get_global_id(0) >= a.work_items)
        return;
    global stored *const parts[] = ALL_PARTS;
    global stored *to[CHANNELS], *from[CHANNELS];
    offset at[CLP_SPLIT_AXES];
    find_corner(&a, (offset)get_global_id(0), CHANNELS, VECTOR, at);
    at[0] = 0;
    size_t addresses = 0;
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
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
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        if (has_memory(FROM, c))
            get_packet(&in[c], vector_at(from, FROM, c, 0));
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        if (!has_memory(TO, c))
            continue;
        packet out = {{0}};
        if (ADDS)
            get_packet(&out, vector_at(to, TO, c, 0));
        UNROLL
        for (int i = 0; i < VECTOR; i++) {
            /* The conversion hides a funnel shift, which Oclgrind lacks. */
            int source = source_of(c, i);
            stored moved = JOIN(convert_, STORED)(in[source / VECTOR].lane[source % VECTOR]);
            if (IS_KEPT(channel_in(c, i)))
                out.lane[i] = ADDS ? sum_of(out.lane[i], moved) : moved;
        }
        set_packet(vector_at(to, TO, c, 0), &out);
    }
}
