/* Split and concat of contiguous columns, for GPUs. A work-item finds its piece once, and moves
 * TURNS vectors of it, which are 16 bytes or one element. If a tile has one row, CLP_RUN_TEAM
 * neighbours take its vectors in turn; otherwise a work-item's lie one below the other. No tile
 * spans pieces. */
#include "split/move.h"

#if VECTOR == 1
typedef stored vector;
#else
typedef uint4 vector;
#endif

INLINE vector sum_of_vectors(vector one, vector other) {
    union {
        vector all;
        stored lane[VECTOR];
    } sum = {one}, term = {other};
    UNROLL
    for (int i = 0; i < VECTOR; i++)
        sum.lane[i] = sum_of(sum.lane[i], term.lane[i]);
    return sum.all;
}

SPLIT_KERNEL move_runs(SPLIT_PARAMETERS) {
    global stored *const parts[] = ALL_PARTS;
    bool along_row = a.tile_rows == 1;
    offset tile = get_global_id(0) / (along_row ? CLP_RUN_TEAM : 1), at[CLP_SPLIT_AXES];
    if (tile >= (offset)a.work_items)
        return;
    find_corner(&a, tile, (offset)a.tile_columns, a.tile_rows, at);
    at[0] += along_row ? get_global_id(0) % CLP_RUN_TEAM * VECTOR : 0;
    route r = route_at(&a, whole, parts, at);
    offset apart = CLP_RUN_TEAM * VECTOR;
    offset turns = along_row ? (r.columns + apart - 1) / apart : r.rows;
    offset from_step = along_row ? apart : r.from_steps[1],
           to_step = along_row ? apart : r.to_steps[1];

    /* Only here are addresses known: wrapped host memory may start anywhere. */
    if (RARELY(((size_t)r.from | (size_t)r.to) % sizeof(vector))) {
        ROLLED
        for (int i = 0; i < MIN(turns, TURNS) * VECTOR; i++)
            put_one(r.to + i / VECTOR * to_step + i % VECTOR,
                    r.from ? r.from[i / VECTOR * from_step + i % VECTOR] : 0);
        return;
    }
    vector moved[TURNS];
    UNROLL
    for (int i = 0; i < TURNS; i++)
        moved[i] =
            r.from && i < turns ? *(global const vector *)(r.from + i * from_step) : (vector)0;
    UNROLL
    for (int i = 0; i < TURNS; i++) {
        global vector *to = (global vector *)(r.to + i * to_step);
        if (i < turns)
            *to = ADDS ? sum_of_vectors(*to, moved[i]) : moved[i];
    }
}
