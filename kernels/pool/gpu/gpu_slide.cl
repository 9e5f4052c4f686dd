/* Large windows that overlap, in a time that hardly depends on their size. A work-group has SLOTS
 * runs of RUN output columns, in any planes, and walks down a band of `tile_height` rows in steps.
 * In a step, work-items first reduce a run of a row each into local memory. Then each takes a
 * column, for which it keeps the suffixes of the last SIZE_H rows in registers: see parts.h.
 *
 * The gradient of a sum is itself a sum at stride 1, over shares that lie a stride apart.
 * Expects the window compiled in, undilated, and PAD_W.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE, INDEX_TYPE,
 * IN_VECTOR, LANES, NAN_RULE, ON_CPU, OUT_VECTOR, PAD_W, PITCH, POWER, QUANTIZED, RAGGED,
 * REDUCTION, RUN, SERIAL, SIZE_H, SIZE_W, STAGED_ROWS, STRIDE_H, STRIDE_W, TWO_D, WIDE_OFFSETS,
 * WIDE_VALUES, WINDOW_LOCAL. */
#include "blocks.h"
#include "parts.h"

#define IS_BACKWARD (REDUCTION == BACKWARD_SUM)
#define STEP_H (IS_BACKWARD ? 1 : STRIDE_H)
#define STEP_W (IS_BACKWARD ? 1 : STRIDE_W)
#define SPACING_H (IS_BACKWARD ? STRIDE_H : 1)
#define SPACING_W (IS_BACKWARD ? STRIDE_W : 1)
#define LEAD_W (IS_BACKWARD ? SIZE_W - 1 - PAD_W : PAD_W)

#define SLOTS (GROUP_SIZE / RUN)
#define RUN_CELLS ((RUN - 1) * STEP_W + SIZE_W)
#define FIRST_READ (FLOOR_DIV(CEIL_DIV(-LEAD_W, SPACING_W), IN_COLUMNS) * IN_COLUMNS)
#define PACKETS CEIL_DIV(FLOOR_DIV(RUN_CELLS - 1 - LEAD_W, SPACING_W) + 1 - FIRST_READ, IN_COLUMNS)

typedef struct {
    local VALUE *values;
    local uchar *taps;
} stage;

DEFINE_WINDOW_REDUCTION(reduce_run, RUN, SIZE_W, STEP_W, 1)

INLINE int staged_at(int row, int column, int slot) {
    return (row * RUN + column) * PITCH + slot;
}

INLINE void read_run(packet *line, tensor in, place first, offset width, offset more_stride) {
    in.strides.w += more_stride;
    UNROLLED (i, PACKETS)
        set_packet(&line[i],
                   read_in_line(&in, STORED_BYTES, first, i, IN_VECTOR, width, padding_bits(&in)));
}

/* `line` was read at `first`. A `divisor` of 0 is each window's own. */
INLINE void unpack_run(const call *k, part *cells, const packet *line, place first, long divisor) {
    UNROLLED (i, RUN_CELLS) {
        int column = (i - LEAD_W) / SPACING_W - FIRST_READ;
        if ((i - LEAD_W) % SPACING_W) {
            set_part(&cells[i], cell_part(k, -0.0f, 0)); /* which compilers know adds nothing */
            continue;
        }
        set_part(&cells[i], cell_part(k, value_in(IN_LINE(line, column, 0)), 0));
        if (IS_BACKWARD)
            cells[i].value *= reciprocal_of(
                divisor ? (VALUE)divisor
                        : row_divisor(k, first) *
                              column_divisor(k, moved(first, 0, 0, first.w + column)));
    }
}

/* `run` has the input's row and the run's number. */
INLINE void stage_run(const call *k, stage to, int row, int slot, place run) {
    part windows[RUN];
    UNROLLED (j, RUN)
        set_part(&windows[j], empty_part());
    if (run.h >= 0 && run.h % SPACING_H == 0 &&
        run.h / SPACING_H < (IS_BACKWARD ? k->h.output : k->h.input)) {
        place first =
            moved(run, 0, run.h / SPACING_H, run.w * (RUN * STEP_W / SPACING_W) + FIRST_READ);
        /* This is 0. A compiler that knew would keep each column's offset, test and divisor in
         * registers for the whole walk, and leave room for half as many work-items. */
        offset nothing = run.h >> 30;
        first.w += nothing;
        packet line[PACKETS];
        part cells[RUN_CELLS];
        read_run(line, k->in, first, IS_BACKWARD ? k->w.output : k->w.input, ALONG_C ? nothing : 0);
        if (IS_BACKWARD && k->divisor)
            unpack_run(k, cells, line, first, k->divisor);
        else
            unpack_run(k, cells, line, first, 0);
        reduce_run(k, windows, cells, 1);
    }
    UNROLLED (j, RUN) {
        to.values[staged_at(row, j, slot)] = windows[j].value;
        if (HAS_CODES)
            to.taps[staged_at(row, j, slot)] = windows[j].code;
    }
}

/* Takes SIZE_H more rows of a column, from row `top` of the band's `rows`. `p` is its first output.
 */
INLINE void slide_down(const call *k, part *suffixes, stage from, place p, offset top,
                       offset rows) {
    part prefix = empty_part();
    UNROLLED (i, SIZE_H) {
        part row = {from.values[staged_at(i, 0, 0)],
                    HAS_CODES ? code_of(k, 0, top + i, from.taps[staged_at(i, 0, 0)]) : 0};
        append(k, &prefix, row, i == 0);
        set_part(&suffixes[i], row);
        offset start = top + i - (SIZE_H - 1);
        if (start >= 0 && start % STEP_H == 0 && top + i < rows) {
            offset code = -start * k->h.code;
            part window = i == SIZE_H - 1 ? recoded(prefix, code)
                                          : recoded(join(k, suffixes[i + 1], prefix), code);
            finish_vector(k, moved(p, 0, p.h + start / STEP_H, p.w), &window);
        }
    }
    UNROLLED (back, SIZE_H) {
        int i = SIZE_H - 2 - back;
        if (i > 0)
            append(k, &suffixes[i], suffixes[i + 1], false);
    }
}

POOL_KERNEL(gpu_slide) {
    local VALUE staged_values[STAGED_ROWS * RUN * PITCH];
    local uchar staged_taps[HAS_CODES ? STAGED_ROWS * RUN * PITCH : 1];
    stage staged = {staged_values, staged_taps};
    call k = OPEN_CALL();
    int item = get_local_id(0);
    int slot = ALONG_W ? item / RUN : item % SLOTS, column = ALONG_W ? item % RUN : item / SLOTS;
    offset group = get_group_id(0), band = take_digit(&group, arguments.bands);
    place run = block_numbered(&arguments, group * SLOTS + item % SLOTS);
    place p = block_numbered(&arguments, group * SLOTS + slot);
    p.h = band * k.tile.h, p.w = p.w * RUN + column;
    bool stages = run.n < (offset)arguments.batch;
    bool slides = p.n < (offset)arguments.batch && p.w < (IS_BACKWARD ? k.w.input : k.w.output);
    offset first = p.h * STEP_H - (IS_BACKWARD ? SIZE_H - 1 - k.h.pad : k.h.pad);
    offset rows =
        (MIN(k.tile.h, (IS_BACKWARD ? k.h.input : k.h.output) - p.h) - 1) * STEP_H + SIZE_H;

    part suffixes[SIZE_H];
    UNROLLED (i, SIZE_H)
        set_part(&suffixes[i], empty_part());
    for (offset top = 0; top < rows; top += STAGED_ROWS) {
        ROLLED
        for (int row = item / SLOTS; row < STAGED_ROWS && stages; row += RUN)
            stage_run(&k, staged, row, item % SLOTS,
                      moved(run, 0, top + row < rows ? first + top + row : -1, run.w));
        barrier(CLK_LOCAL_MEM_FENCE);
        ROLLED
        for (int row = 0; row < STAGED_ROWS && slides; row += SIZE_H) {
            int at = staged_at(row, column, slot);
            stage from = {staged.values + at, staged.taps + (HAS_CODES ? at : 0)};
            slide_down(&k, suffixes, from, p, top + row, rows);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
