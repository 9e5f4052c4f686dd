/* A work-item finds which of ROI_MASK_BITS boxes reach one line: a row of one image, or a column.
 * A cell's boxes are then those that its row and its column have in common.
 *
 * Macros: DTYPE, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "elements.h"

kernel void roi_masks(ROI_PARAMETERS) {
    offset rows = a.batch * a.h.cells, word = get_global_id(0);
    offset line = take(&word, rows + a.w.cells), image = line, first = word * ROI_MASK_BITS;
    if (first >= a.box_count)
        return;
    bool is_row = line < rows;
    offset cell = is_row ? take(&image, a.h.cells) : line - rows;
    uint mask = 0;
    for (int bit = 0; bit < ROI_MASK_BITS && first + bit < a.box_count; bit++) {
        global const int *head = head_of(scratch, &a, first + bit);
        global const int *reach = head + (is_row ? HEAD_TOP : HEAD_LEFT);
        if ((!is_row || head[HEAD_IMAGE] == image) && cell >= reach[0] && cell < reach[1])
            mask |= 1u << bit;
    }
    ((global uint *)(scratch + a.rest_start))[get_global_id(0)] = mask;
}
