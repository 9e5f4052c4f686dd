/* Depthwise weight gradients and bias gradients, for GPUs. A work-group of GROUP items sums one
 * part of the pixels for CHANNELS neighbouring channels, with a register for each of the
 * SIZE_H x SIZE_W taps, then adds its items' sums in order. conv_pack adds the parts. */
#include "conv/elements.h"

#define TAPS (SIZE_H * SIZE_W)
#define WALKERS (GROUP / CHANNELS)

kernel void conv_split_channels(CONV_PARAMETERS) {
    local VALUE shared[TAPS][GROUP + 1];
    int item = get_local_id(0);
    offset channels = a.groups * a.out_channels, part = get_group_id(0);
    offset first = take(&part, (channels + CHANNELS - 1) / CHANNELS) * CHANNELS;
    offset channel = first + item % CHANNELS, source = channel / (offset)a.out_channels;
    offset pixels = a.batch * a.h.output * a.w.output;
    offset end = channel < channels ? share_start(pixels, a.packing.parts, part + 1) : 0;
    clp_conv_box all = {0, 0, 0, a.batch, a.h.output, a.w.output};

    VALUE sums[TAPS] = {0};
    for (offset p = share_start(pixels, a.packing.parts, part) + item / CHANNELS; p < end;
         p += WALKERS) {
        cell at = cell_in_box(p, 1, &all, true);
        VALUE gy = load_cell(out, &a.out, at.n, channel, at.h, at.w);
        UNROLL
        for (int t = 0; t < TAPS; t++) {
            offset h = tapped(&a.h, at.h, t / SIZE_W), w = tapped(&a.w, at.w, t % SIZE_W);
            if (h >= 0 && w >= 0)
                sums[t] += gy * (a.in.end ? load_cell(in, &a.in, at.n, source, h, w) : 1);
        }
    }
    UNROLL
    for (int t = 0; t < TAPS; t++)
        shared[t][item] = sums[t];
    barrier(CLK_LOCAL_MEM_FENCE);

    global VALUE *packed = workspace + a.packing.start + part * a.packing.elements;
    for (int i = item; i < TAPS * CHANNELS && first + i / TAPS < channels; i += GROUP) {
        VALUE sum = 0;
        for (int walker = 0; walker < WALKERS; walker++)
            sum += shared[i % TAPS][walker * CHANNELS + i / TAPS];
        packed[first * TAPS + i] = sum;
    }
}
