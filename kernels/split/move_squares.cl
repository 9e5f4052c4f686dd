/* Split and concat between memory orders. A work-group of GROUP_SIZE transposes a tile of WIDTH x
 * HEIGHT in local memory, so that the whole is accessed along its columns and a part along its
 * rows. No tile spans pieces.
 *
 * Macros: ADDS, DTYPE, GROUP_SIZE, HEIGHT, LANES, ON_CPU, WIDE_OFFSETS, WIDE_VALUES, WIDTH. */
#include "move.h"

#define UNROLL_COUNT (WIDTH * HEIGHT / GROUP_SIZE)
#define PITCH (WIDTH + MAX(4 / STORED_BYTES, 1)) /* so that a column spans all banks */

/* A work-item's elements on one side, which are `apart` columns or rows apart. */
typedef struct {
    offset first, step; /* in the tensor */
    int held, held_step;
    int count;
} sweep;

INLINE sweep sweep_of(const route *r, const offset *steps) {
    int item = get_local_id(0);
    if (steps[0] == 1 || steps[1] != 1) {
        int column = item % WIDTH, row = item / WIDTH, apart = GROUP_SIZE / WIDTH;
        return (sweep){column * steps[0] + row * steps[1], apart * steps[1], row * PITCH + column,
                       apart * PITCH,
                       column < r->columns ? (MIN(r->rows, HEIGHT) - row + apart - 1) / apart : 0};
    }
    int row = item % HEIGHT, column = item / HEIGHT, apart = GROUP_SIZE / HEIGHT;
    return (sweep){column * steps[0] + row, apart * steps[0], row * PITCH + column, apart,
                   row < r->rows ? (MIN(r->columns, WIDTH) - column + apart - 1) / apart : 0};
}

SPLIT_KERNEL move_squares(SPLIT_PARAMETERS) {
    local stored tile[HEIGHT * PITCH];
    LIST_PARTS(parts);
    offset corner[CLP_SPLIT_AXES];
    find_corner(&a, (offset)get_group_id(0), WIDTH, HEIGHT, corner);
    route r = route_at(&a, whole, parts, corner);
    sweep in = sweep_of(&r, r.from_steps), out = sweep_of(&r, r.to_steps);
    stored moved[UNROLL_COUNT];
    UNROLLED (i, UNROLL_COUNT)
        moved[i] = r.from && i < in.count ? r.from[in.first + i * in.step] : 0;
    UNROLLED (i, UNROLL_COUNT)
        tile[in.held + i * in.held_step] = moved[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (i, UNROLL_COUNT)
        moved[i] = tile[out.held + i * out.held_step];
    UNROLLED (i, UNROLL_COUNT)
        if (i < out.count)
            put_one(r.to + (out.first + i * out.step), moved[i]);
}
