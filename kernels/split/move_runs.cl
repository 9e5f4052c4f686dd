/* Split and concat of contiguous columns, for GPUs. A work-item finds its piece once, and moves
 * UNROLL_COUNT vectors of it, which are 16 bytes or one element. If a tile has one row,
 * CLP_RUN_TEAM neighbours take its vectors in turn; otherwise a work-item's lie one below the
 * other. No tile spans pieces.
 *
 * Macros: ADDS, DTYPE, LANES, ON_CPU, UNROLL_COUNT, VECTOR, WIDE_OFFSETS, WIDE_VALUES. */
#define PACKET_WORDS 4
#include "../lib/packet.h"
#include "move.h"

#define VECTOR_BYTES (VECTOR * STORED_BYTES)

INLINE void put_vector(global stored *to, const packet *moved) {
#if ADDS
    packet old, sum = filled_packet(0, 4);
    read_packet(&old, to, VECTOR_BYTES);
    UNROLLED (i, VECTOR)
        put_stored(&sum, i, sum_of(stored_in(&old, i), stored_in(moved, i)));
    moved = &sum;
#endif
    write_packet(moved, to, VECTOR_BYTES);
}

SPLIT_KERNEL move_runs(SPLIT_PARAMETERS) {
    LIST_PARTS(parts);
    bool along_row = a.tile_rows == 1;
    offset tile = get_global_id(0) / (along_row ? CLP_RUN_TEAM : 1), at[CLP_SPLIT_AXES];
    if (tile >= (offset)a.work_items)
        return;
    find_corner(&a, tile, (offset)a.tile_columns, a.tile_rows, at);
    at[0] += along_row ? get_global_id(0) % CLP_RUN_TEAM * VECTOR : 0;
    route r = route_at(&a, whole, parts, at);
    offset apart = CLP_RUN_TEAM * VECTOR;
    offset count = along_row ? (r.columns + apart - 1) / apart : r.rows;
    offset from_step = along_row ? apart : r.from_steps[1],
           to_step = along_row ? apart : r.to_steps[1];

    /* Only here are addresses known: wrapped host memory may start anywhere. */
    if (RARELY(((size_t)r.from | (size_t)r.to) % VECTOR_BYTES)) {
        ROLLED
        for (int i = 0; i < MIN(count, UNROLL_COUNT) * VECTOR; i++)
            put_one(r.to + i / VECTOR * to_step + i % VECTOR,
                    r.from ? r.from[i / VECTOR * from_step + i % VECTOR] : 0);
        return;
    }
    packet moved[UNROLL_COUNT] = {{{0}}};
    UNROLLED (i, UNROLL_COUNT)
        if (r.from && i < count)
            read_packet(&moved[i], r.from + i * from_step, VECTOR_BYTES);
    UNROLLED (i, UNROLL_COUNT)
        if (i < count)
            put_vector(r.to + i * to_step, &moved[i]);
}
