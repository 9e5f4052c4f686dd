/* A team of TEAM adjacent work-items makes one output. They take its window's cells in turn, so
 * loads coalesce, and join their folds in local memory. For wide and global windows on GPUs. */
#include "common/grid.h"
#include "common/reduce.h"

INLINE fold fold_share(const call *k, place p, const box *b, int member) {
    fold f = start_outputs(k, p, cell_of(k, p, b, 0, 0, 0), first_code(k, b), all_lanes(false));
    offset width = b->w.real.end - b->w.real.first;
    if (width <= 0)
        return f;
    offset rows_per_turn = TEAM / width, columns_per_turn = TEAM % width;
    carries carried = no_carries();
    for (offset d = b->d.real.first; d < b->d.real.end; d++) {
        offset h = b->h.real.first + member / width, w = b->w.real.first + member % width;
        while (h < b->h.real.end) {
            place cell = cell_of(k, p, b, d, h, w);
            values v = load(&k->in, cell, all_lanes(false));
            fold_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, cell, all_lanes(false)) : v,
                      code_of(k, d, h, w));
            count_term(&f, &carried);
            w += columns_per_turn;
            h += rows_per_turn + (w >= b->w.real.end);
            w -= w >= b->w.real.end ? width : 0;
        }
    }
    add_carries(&f, &carried);
    return f;
}

POOL_KERNEL(reduce_teams) {
    local values shared_values[GROUP_SIZE];
    local ints shared_codes[GROUP_SIZE];
    call k = OPEN_CALL();
    int item = get_local_id(0), member = item % TEAM;
    offset number = get_group_id(0) * (GROUP_SIZE / TEAM) + item / TEAM;
    /* Spare teams repeat the last output, since every work-item must reach the barriers. */
    place p =
        block_at(&arguments, counter_at(&arguments, MIN(number, grid_blocks(&arguments) - 1)));
    box b = box_at(&k, p);
    fold f = fold_share(&k, p, &b, member);
    UNROLL
    for (int apart = TEAM / 2; apart > 0; apart /= 2) {
        if (member >= apart && member < 2 * apart) {
            shared_values[item] = f.value;
            shared_codes[item] = f.code;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < apart)
            join_folds(&k, &f, shared_values[item + apart], shared_codes[item + apart]);
    }
    if (member == 0 && number < grid_blocks(&arguments))
        finish_box(&k, f, p, &b, 1);
}
