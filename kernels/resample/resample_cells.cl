/* Any resampling, in the order of the result's memory. A work-item makes one cell of EACH channels,
 * which lie evenly apart and share their taps. See call.h for the other macros.
 *
 * Macros: BACKWARD, DTYPE, EACH, LANES, ON_CPU, RAGGED, RULE_D, RULE_H, RULE_W, WIDE_OFFSETS,
 * WIDE_VALUES. */
#include "call.h"

/* A row's taps are summed by themselves, which keeps a long sum's error small. */
INLINE void add_row(values *sums, global const stored *row, const offset *channels,
                    const taps *across, COORDINATE share, const clp_resample_arguments *k) {
    values part[EACH] = {0};
    for (int j = 0; j < across->count; j++) {
        COORDINATE weight;
        offset cell = tap_at(across, AXIS_W, j, &weight);
        if (cell == NO_CELL)
            continue;
        UNROLLED (i, EACH) {
            values v = widen(row[cell * (offset)k->in.w + channels[i] * (offset)k->in.c]);
            if (IS_FLOAT)
                part[i] += (values)weight * v;
            else
                sums[i] = v;
        }
    }
#if IS_FLOAT
    UNROLLED (i, EACH)
        sums[i] += share * part[i];
#endif
}

kernel void resample_cells(global const stored *in, global stored *out,
                           const clp_resample_arguments arguments) {
    const clp_resample_arguments *k = &arguments;
    offset n = get_global_id(0), apart = ((offset)k->channels + EACH - 1) / EACH;
    offset c = k->channels_inner ? take(&n, apart) : 0;
    offset w = take(&n, OUT_LENGTH(w)), h = take(&n, OUT_LENGTH(h)), d = take(&n, OUT_LENGTH(d));
    c = k->channels_inner ? c : take(&n, apart);
    if (n >= k->batch)
        return;
    values sums[EACH];
    offset channels[EACH];
    UNROLLED (i, EACH)
        sums[i] = BORDER, channels[i] = c + i * apart < k->channels ? c + i * apart : c;
    taps deep, down, across;
    find_taps(&deep, AXIS_D, d);
    find_taps(&down, AXIS_H, h);
    find_taps(&across, AXIS_W, w);
    for (int l = 0; l < deep.count; l++)
        for (int r = 0; r < down.count; r++) {
            COORDINATE first, second;
            offset layer = tap_at(&deep, AXIS_D, l, &first),
                   row = tap_at(&down, AXIS_H, r, &second);
            if (layer != NO_CELL && row != NO_CELL)
                add_row(sums,
                        in + k->in.offset +
                            (n * (offset)k->in.n + layer * (offset)k->in.d + row * (offset)k->in.h),
                        channels, &across, first * second, k);
        }
    out += k->out.offset + (n * (offset)k->out.n + d * (offset)k->out.d + h * (offset)k->out.h +
                            w * (offset)k->out.w);
    UNROLLED (i, EACH)
        if (i == 0 || channels[i] != c)
            out[channels[i] * (offset)k->out.c] = narrow(sums[i]);
}
