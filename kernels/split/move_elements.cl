/* Split and concat with any strides. A work-item moves one element.
 *
 * Macros: ADDS, DTYPE, LANES, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "move.h"

SPLIT_KERNEL move_elements(SPLIT_PARAMETERS) {
    if (get_global_id(0) >= a.work_items)
        return;
    LIST_PARTS(parts);
    offset at[CLP_SPLIT_AXES];
    find_corner(&a, (offset)get_global_id(0), 1, 1, at);
    route r = route_at(&a, whole, parts, at);
    put_one(r.to, r.from ? *r.from : 0);
}
