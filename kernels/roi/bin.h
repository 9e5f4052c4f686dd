/* Reduces one bin in COUNT vectors of channels, for ROI_ALIGN and ROI_MAX. The kernel defines
 * `source`, and read_cell() before it includes this. */
#ifndef CLP_KERNELS_ROI_BIN_H
#define CLP_KERNELS_ROI_BIN_H

/* Summing by row keeps a large bin's error small. */
INLINE void align_bin(const source *from, global const int *rows, global const int *columns,
                      global const tap *taps, values *results) {
    for (int i = rows[0]; i < rows[1]; i++) {
        values row[COUNT];
        UNROLLED (c, COUNT)
            row[c] = VALUES(0);
        for (int j = columns[0]; j < columns[1]; j++) {
            UNROLLED (c, COUNT)
                row[c] += taps[j].weight * read_cell(from, c, taps[i].cell, taps[j].cell);
        }
        UNROLLED (c, COUNT)
            results[c] += taps[i].weight * row[c];
    }
}

INLINE void max_bin(const source *from, global const int *rows, global const int *columns,
                    offset width, values *results, ints *codes) {
    for (int h = rows[0]; h < rows[1]; h++)
        for (int w = columns[0]; w < columns[1]; w++) {
            UNROLLED (c, COUNT) {
                values v = read_cell(from, c, h, w);
                ints wins = ABOVE(v, results[c]);
                results[c] = wins ? v : results[c];
                codes[c] = wins ? INTS(h * width + w) : codes[c];
            }
        }
}

INLINE void reduce_bin(const source *from, const clp_roi_arguments *a, global int *head,
                       global const tap *taps, offset row, offset column, values *results,
                       ints *codes) {
    global const int *rows = row_bin(head, row), *columns = column_bin(head, a, column);
    bool has_cells = rows[0] < rows[1] && columns[0] < columns[1];
    UNROLLED (c, COUNT) {
        results[c] = VALUES(MODE == ROI_MAX && has_cells ? -FLT_MAX : 0);
        codes[c] = INTS(-1);
    }
    if (MODE == ROI_ALIGN)
        align_bin(from, rows, columns, taps, results);
    else
        max_bin(from, rows, columns, a->w.cells, results, codes);
}

#endif
