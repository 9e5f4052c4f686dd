/* Depthwise weight gradients and bias gradients, for GPUs. A work-group of GROUP items sums one
 * part of the strips for CHANNELS neighbouring channels and one tap of the depth, with a register
 * for each of the SIZE_H x SIZE_W taps, then adds its items' sums in order. conv_pack adds the
 * parts.
 *
 * Macros: CELL_TYPE, CHANNELS, DILATION_H, DILATION_W, DTYPE, GROUP, LANES, ON_CPU, SIZE_H, SIZE_W,
 * SPACING_H, SPACING_W, STRIDE_H, STRIDE_W, STRIP, TWO_D, WIDE_OFFSETS. */
#include "strip.h"

#define TAPS (SIZE_H * SIZE_W)
#define WALKERS (GROUP / CHANNELS)

kernel void conv_split_channels(CONV_PARAMETERS) {
    local VALUE shared[TAPS][GROUP + 1];
    int item = get_local_id(0);
    offset channels = a.groups * a.out_channels, part = get_group_id(0);
    offset first = take(&part, (channels + CHANNELS - 1) / CHANNELS) * CHANNELS;
    offset depth_tap = take(&part, depth_taps(&a));
    offset channel = first + item % CHANNELS, source = channel / (offset)a.out_channels;
    clp_conv_box all = OUTPUT_BOX(&a, (a.h.output + STRIP - 1) / STRIP);
    offset strips = volume(&all);
    offset end = channel < channels ? share_start(strips, a.packing.parts, part + 1) : 0;

    VALUE sums[TAPS] = {0};
    for (offset p = share_start(strips, a.packing.parts, part) + item / CHANNELS; p < end;
         p += WALKERS) {
        cell at = cell_in_box(p, 1, &all, true);
        at.c = source, at.h *= STRIP;
        offset rows = (offset)a.h.output - at.h;
        VALUE gy[STRIP], cells[STRIP_CELLS];
        UNROLLED (s, STRIP)
            gy[s] = s < rows ? load_cell(out, &a.out, at.n, channel, at.d, at.h + s, at.w) : 0;
        at.d = tapped_layer(&a, at.d, depth_tap);
        UNROLLED (v, SIZE_W) {
            load_column(cells, in, &a, at, v);
            UNROLLED (i, SIZE_H * STRIP) {
                int u = i % SIZE_H, s = i / SIZE_H;
                if (s < rows) /* cells past the last window may not be finite */
                    sums[u * SIZE_W + v] += gy[s] * cells[s * STRIDE_H + u * DILATION_H];
            }
        }
    }
    UNROLLED (t, TAPS)
        shared[t][item] = sums[t];
    barrier(CLK_LOCAL_MEM_FENCE);

    global VALUE *packed = workspace + a.packing.start + part * a.packing.elements;
    for (int i = item; i < TAPS * CHANNELS && first + i / TAPS < channels; i += GROUP) {
        VALUE sum = 0;
        for (int walker = 0; walker < WALKERS; walker++)
            sum += shared[i % TAPS][walker * CHANNELS + i / TAPS];
        packed[((first + i / TAPS) * depth_taps(&a) + depth_tap) * TAPS + i % TAPS] = sum;
    }
}
