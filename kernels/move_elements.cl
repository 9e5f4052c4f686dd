/* Split and concat. A work-item moves LANES adjacent columns, so neighbours' accesses coalesce.
 * With more than one lane, columns are contiguous and pieces start at multiples of LANES. */
#include "split/move.h"

SPLIT_KERNEL move_elements(SPLIT_PARAMETERS) {
    if (get_global_id(0) >= a.work_items)
        return;
    global stored *const parts[] = ALL_PARTS;
    offset at[CLP_SPLIT_AXES];
    find_corner(&a, (offset)get_global_id(0), LANES, 1, at);
    route r = route_at(&a, whole, parts, at);
    if (r.columns >= LANES)
        put_lanes(r.to, r.from ? get_lanes(r.from) : (stored_lanes)0, false);
    else
        for (int i = 0; i < r.columns; i++)
            put_one(r.to + i, r.from ? r.from[i] : 0);
}
