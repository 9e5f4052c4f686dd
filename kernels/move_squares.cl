/* Split and concat between memory orders. A work-group of GROUP_SIZE turns a square over in local
 * memory, so that the whole is accessed along its columns and the parts along their rows. */
#include "split/move.h"

#define SIDE CLP_SQUARE_SIDE

INLINE route route_in_square(const clp_split_arguments *a, global stored *whole,
                             global stored *const *parts, const offset *corner, int column,
                             int row) {
    offset at[CLP_SPLIT_AXES];
    UNROLL
    for (int d = 0; d < CLP_SPLIT_AXES; d++)
        at[d] = corner[d] + (d == 0 ? column : d == 1 ? row : 0);
    route none = {0, 0, 0};
    return at[0] < a->shape[0] && at[1] < a->shape[1] ? route_at(a, whole, parts, at) : none;
}

SPLIT_KERNEL move_squares(SPLIT_PARAMETERS) {
    local stored square[SIDE][SIDE + 1]; /* padded, so that a column spans all banks */
    global stored *const parts[] = ALL_PARTS;
    offset corner[CLP_SPLIT_AXES];
    find_corner(&a, (offset)get_group_id(0), SIDE, SIDE, corner);
    for (int i = get_local_id(0); i < SIDE * SIDE; i += GROUP_SIZE) {
        int column = a.joins ? i / SIDE : i % SIDE, row = a.joins ? i % SIDE : i / SIDE;
        route r = route_in_square(&a, whole, parts, corner, column, row);
        square[row][column] = r.from ? *r.from : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < SIDE * SIDE; i += GROUP_SIZE) {
        int column = a.joins ? i % SIDE : i / SIDE, row = a.joins ? i / SIDE : i % SIDE;
        route r = route_in_square(&a, whole, parts, corner, column, row);
        if (r.to)
            put_one(r.to, square[row][column]);
    }
}
