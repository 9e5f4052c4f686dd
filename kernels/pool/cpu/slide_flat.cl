/* Small windows at stride 1 over dense tensors, each taken as one flat line: a tap is then a fixed
 * distance away in either layout, and every vector is full and aligned however narrow the rows or
 * few the channels. Lanes whose tap crosses an edge are masked.
 *
 * A work-item makes `share` elements of the output. It reduces across the rows into a ring and down
 * them out of it, in bursts that are short enough for loads and stores to overlap.
 *   - The gradient of a sum is the same sum over mirrored padding, of shares from another ring.
 *     A norm keeps its powers there.
 *   - The gradient of a maximum has a ring for each row of taps.
 * `tile_channels` is the elements in a pixel, and `tile_height` and `tile_width` those in use of
 * the rings, which are powers of two. Expects the window compiled in, window-local indices if any,
 *   RING     the elements that a ring has room for
 *   BURST    the elements in a burst, a multiple of LANES
 *   CENTRED  1 if the output has the input's size, and (size - 1) / 2 cells of padding before it
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, BURST, CENTRED, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE,
 * INDEX_TYPE, LANES, NAN_RULE, ON_CPU, POWER, QUANTIZED, RAGGED, REDUCTION, RING, SERIAL, SIZE_H,
 * SIZE_W, STRIDE_H, STRIDE_W, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "slide_parts.h"

#define SHARES (REDUCTION == BACKWARD_SUM || REDUCTION == REDUCE_LP)
#define RINGS (REDUCTION == BACKWARD_ADD ? SIZE_H : 1)
#define RING_VECTORS (RING / LANES + 1) /* the last repeats the first */

typedef struct {
    values value[RINGS][RING_VECTORS];
    taps tap[KEEPS_CODES ? RING_VECTORS : 1];
    values share[SHARES ? RING_VECTORS : 1];
} rings;

/* A reduction along one axis. Its result is periods of `length` elements, which are rows or planes,
 * each made from `source_length` elements. */
typedef struct {
    int size, pad, step; /* a tap is `step` elements from the last */
    int length, source_length;
    long at, source; /* lane 0 of the next vector, and the same position in the source */
    int position;    /* in the period */
    ints positions;
    int advance; /* LANES less whole periods */
    uint inside; /* how many places a vector has in a period where all its taps are real */
} pass;

typedef struct {
    pass across, down;
    pass row, plane; /* the windows' places, to count their cells */
    long begun;      /* where the input's first burst was */
    long shared;     /* the end of the shares made so far */
    long inputs, outputs;
    long ring_mask, share_mask;
    bool nan;
} slider;

INLINE pass open_pass(const axis *a, int step, bool mirrored) {
    int pad = CENTRED ? (a->size - 1) / 2 : a->pad;
    int input = a->input * step, output = CENTRED ? input : a->output * step;
    pass p = {a->size, mirrored ? a->size - 1 - pad : pad, step, mirrored ? input : output,
              mirrored ? output : input};
    p.advance = LANES % p.length;
    p.inside = MAX(MIN(p.source_length - (p.size - 1) * step, p.length - p.pad * step) - LANES, 0);
    return p;
}

INLINE long period_of(const pass *p, long at) {
    return at / p->length - (at % p->length < 0);
}

INLINE long source_of(const pass *p, long at) {
    return CENTRED ? at : at + period_of(p, at) * (p->source_length - p->length);
}

INLINE void seek(pass *p, long at) {
    p->at = at;
    p->source = source_of(p, at);
    p->position = at - period_of(p, at) * p->length;
    p->positions = (LANE_NUMBERS + INTS(p->position)) % INTS(p->length);
}

INLINE int distance_to(const pass *p, int tap) {
    return (tap - p->pad) * p->step;
}

/* The first burst of the source that the pass needs. */
INLINE long first_needed(const pass *p) {
    return (p->source + MAX(distance_to(p, 0), -p->position)) & -BURST;
}

/* The end of what its next burst needs. */
INLINE long end_needed(const pass *p) {
    return source_of(p, p->at + BURST - 1) + distance_to(p, p->size - 1) + 1;
}

INLINE void advance_lanes(pass *p) {
    ints on = p->positions + INTS(p->advance), wrapped = on - INTS(p->length);
    p->positions = AS_UNSIGNED(wrapped) < AS_UNSIGNED(on) ? wrapped : on;
}

INLINE ints positions_of(const pass *p) {
    ints on = LANE_NUMBERS + INTS(p->position), wrapped = on - INTS(p->length);
    return !CENTRED ? on : AS_UNSIGNED(wrapped) < AS_UNSIGNED(on) ? wrapped : on;
}

INLINE ints is_real(const pass *p, ints positions, int tap) {
    if (!CENTRED)
        return AS_UNSIGNED(positions + INTS(distance_to(p, tap))) <
               AS_UNSIGNED(INTS(p->source_length));
    if (tap == p->pad)
        return INTS(-1);
    return settled(tap < p->pad ? positions >= INTS(-distance_to(p, tap))
                                : positions < INTS(p->source_length - distance_to(p, tap)));
}

INLINE ints real_taps(pass *p) {
    ints count = INTS(0);
    UNROLL
    for (int tap = 0; tap < p->size; tap++)
        count = is_real(p, p->positions, tap) ? count + 1 : count;
    advance_lanes(p);
    return count;
}

INLINE values average(const call *k, slider *s, values sum) {
    if (k->divisor)
        return divide_evenly(k, sum);
    if (QUANTIZED)
        return divide(k, sum, real_taps(&s->row) * real_taps(&s->plane));
    return sum / (CONVERT(VALUE, real_taps(&s->row)) * CONVERT(VALUE, real_taps(&s->plane)));
}

/* The lanes at `at` that lie in a line of `length` elements. */
INLINE ints lanes_in_line(long at, long length) {
    return (LANE_NUMBERS >= INTS(clamp(-at, 0L, (long)LANES))) &
           (LANE_NUMBERS < INTS(clamp(length - at, 0L, (long)LANES)));
}

/* Only `careful` bursts may come near the ends of the input, or meet NaN. */
INLINE coverage input_lanes(const slider *s, long at, bool careful) {
    return careful ? some_lanes(lanes_in_line(at, s->inputs)) : all_lanes();
}

INLINE place on_line(long at) {
    place p = {0, 0, 0, 0, at};
    return p;
}

INLINE values load_input(const call *k, const slider *s, long at, bool careful) {
    return load(&k->in, on_line(at), input_lanes(s, at, careful));
}

INLINE taps load_taps(const call *k, const slider *s, long at, bool careful) {
    longs index = load_indices(&k->indices, INDEX_TYPE, on_line(at), input_lanes(s, at, careful));
    return CONVERT(TAP, INDEX_TYPE == TYPE_UINT8 ? index : (index >> 8) == 0 ? index : (longs)255);
}

/* One vector of every ring. */
typedef struct {
    part of[RINGS];
} parts;

INLINE void join_across(const call *k, const slider *s, const rings *r, ints real, int tap,
                        bool careful, parts *reduced, ints *unordered) {
    long at = s->across.source + distance_to(&s->across, tap);
    values v =
        SHARES ? READ_AT(VALUE, r->share, at & s->share_mask) : load_input(k, s, at, careful);
    if (MEETS_NAN && (!CENTRED || careful || tap == SIZE_W - 1))
        *unordered |= v != v;
    if (REDUCTION == BACKWARD_ADD) {
        taps named = load_taps(k, s, at, careful);
        UNROLL
        for (int row = 0; row < RINGS; row++) {
            ints hit = CONVERT(LANE_INT, named == TAPS((SIZE_H - row) * SIZE_W - 1 - tap));
            reduced->of[row] =
                COPY(tap == SIZE_W - 1 ? part_of(real & hit ? v : VALUES(0))
                                       : join(k, part_of(v), reduced->of[row], real & hit, false));
        }
    } else if (tap == SIZE_W - 1 && !careful) {
        reduced->of[0] = COPY(taps_on(part_of(real ? v : VALUES(NEUTRAL)), tap));
    } else {
        reduced->of[0] = COPY(join(k, taps_on(part_of(v), tap), reduced->of[0], real, careful));
    }
}

INLINE void join_down(const call *k, const slider *s, const rings *r, ints real, int tap,
                      bool careful, parts *reduced, ints *unordered) {
    long at = (s->down.source + distance_to(&s->down, tap)) & s->ring_mask;
    part row = {READ_AT(VALUE, r->value[RINGS > 1 ? tap : 0], at),
                KEEPS_CODES ? READ_AT(TAP, r->tap, at) + TAPS(tap * SIZE_W) : TAPS(0)};
    if (tap == SIZE_H - 1 && !careful) {
        reduced->of[0].value = real ? row.value : VALUES(NEUTRAL);
        reduced->of[0].tap = row.tap;
    } else {
        reduced->of[0] = COPY(join(k, row, reduced->of[0], real, careful));
    }
}

INLINE parts reduce_taps(const call *k, const slider *s, const rings *r, bool down, ints positions,
                         bool inside, bool careful, ints *unordered) {
    parts reduced;
    UNROLL
    for (int i = 0; i < RINGS; i++)
        reduced.of[i] = COPY(part_of(VALUES(NEUTRAL)));
#define JOIN_EACH_TAP                                                                              \
    for (int tap = (down ? SIZE_H : SIZE_W) - 1; tap >= 0; tap--) {                                \
        ints real = inside ? INTS(-1) : is_real(down ? &s->down : &s->across, positions, tap);     \
        down ? join_down(k, s, r, real, tap, careful, &reduced, unordered)                         \
             : join_across(k, s, r, real, tap, careful, &reduced, unordered);                      \
    }
    if (careful) {
        ROLLED
        JOIN_EACH_TAP
    } else {
        UNROLL
        JOIN_EACH_TAP
    }
    return reduced;
}

/* Where periods differ in length from their sources, each one in the vector needs its own loads. */
INLINE parts reduce_at_edge(const call *k, slider *s, const rings *r, bool down, bool careful,
                            ints *unordered) {
    pass *p = down ? &s->down : &s->across;
    parts made = reduce_taps(k, s, r, down, positions_of(p), false, careful, unordered);
    if (CENTRED) {
        p->position -= p->position + LANES >= p->length ? p->length : 0;
        return made;
    }
    while (p->position + LANES >= p->length) {
        p->position -= p->length;
        p->source += p->source_length - p->length;
        if (p->position == -LANES)
            break;
        ints positions = positions_of(p), later = positions >= 0;
        parts more = reduce_taps(k, s, r, down, positions, false, careful, unordered);
        UNROLL
        for (int i = 0; i < RINGS; i++) {
            made.of[i].value = later ? more.of[i].value : made.of[i].value;
            made.of[i].tap = CONVERT(TAP_CONDITION, later) ? more.of[i].tap : made.of[i].tap;
        }
    }
    return made;
}

INLINE parts next_vector(const call *k, slider *s, const rings *r, bool down, bool careful,
                         ints *unordered) {
    pass *p = down ? &s->down : &s->across;
    parts made;
    if (CENTRED && !down && ALONG_W) {
        made = COPY(reduce_taps(k, s, r, down, p->positions, false, careful, unordered));
        advance_lanes(p);
        p->source += LANES;
        return made;
    }
    if (!careful && (uint)(p->position + distance_to(p, 0)) < p->inside)
        made = COPY(reduce_taps(k, s, r, down, INTS(0), true, false, unordered));
    else
        made = COPY(reduce_at_edge(k, s, r, down, careful, unordered));
    p->position += LANES;
    p->source += LANES;
    return made;
}

INLINE void share_burst(const call *k, slider *s, rings *r, bool careful) {
    values *to = r->share + (s->shared & s->share_mask) / LANES;
    ROLLED
    for (int i = 0; i < BURST / LANES; i++, s->shared += LANES) {
        fetch_ahead(&k->in, on_line(s->shared));
        values v = load_input(k, s, s->shared, careful);
        to[i] = IS_BACKWARD ? average(k, s, v) : term_of(k, v);
    }
    if (to == r->share)
        to[s->share_mask / LANES + 1] = to[0];
}

INLINE void store_outputs(const call *k, const slider *s, long at, part p, bool careful) {
    longs indices = CONVERT(long, p.tap);
    if (MEETS_NAN && k->nan_rule == NAN_SKIP)
        indices = CONVERT(long, p.value > VALUES(LOWEST)) ? indices : (longs)NO_CODE;
    if (ACTIVATION == ACTIVATION_RELU)
        indices = CONVERT(long, finish_code(p.value, CONVERT(LANE_INT, indices)));
    p.value = activate(p.value, k->epilogue);
    offset count = careful ? s->outputs - at : LANES;
    if (careful && at < 0) {
        LANES_OF(ulong) from = CONVERT(ulong, LANE_NUMBERS + INTS(-at));
        p.value = shuffle(p.value, JOIN(convert_u, LANES_OF(LANE_INT))(from));
        indices = shuffle(indices, from);
        count = MIN(LANES + at, s->outputs);
        at = 0;
    }
    if (count <= 0)
        return;
    if (KEEPS_CODES) {
        fetch_indices_ahead(k, on_line(at));
        store_indices(&k->indices, INDEX_TYPE, on_line(at), indices, count);
    }
    if (k->streaming && !careful) {
        store_past_cache(k->out.data + at, p.value);
    } else if (k->has_output) {
        fetch_ahead(&k->out, on_line(at));
        write_result(k, on_line(at), p.value, MIN(count, LANES));
    }
}

INLINE void step_across(const call *k, slider *s, rings *r, long slot, bool careful,
                        ints *unordered) {
    if (!SHARES)
        fetch_ahead(&k->in, on_line(s->across.source + distance_to(&s->across, SIZE_W - 1)));
    if (REDUCTION == BACKWARD_ADD)
        fetch_indices_ahead(k, on_line(s->across.source));
    parts made = next_vector(k, s, r, false, careful, unordered);
    UNROLL
    for (int ring = 0; ring < RINGS; ring++)
        r->value[ring][slot] = made.of[ring].value;
    if (KEEPS_CODES)
        r->tap[slot] = made.of[0].tap;
}

INLINE void step_down(const call *k, slider *s, const rings *r, bool careful) {
    ints unordered;
    part made = COPY(next_vector(k, s, r, true, careful, &unordered).of[0]);
    if (AVERAGES)
        made.value = result_of(k, average(k, s, made.value));
    if (REDUCTION == BACKWARD_ADD) /* sums start at +0 */
        made.value += 0;
    store_outputs(k, s, s->down.at, made, careful);
    s->down.at += LANES;
}

/* Returns false if it met NaN. */
INLINE bool burst(const call *k, slider *s, rings *r, bool across, bool down, bool careful) {
    long slot = (s->across.at & s->ring_mask) / LANES;
    ints unordered = INTS(0);
    ROLLED
    for (long i = slot; i < slot + BURST / LANES; i++) {
        if (across)
            step_across(k, s, r, i, careful, &unordered);
        if (down)
            step_down(k, s, r, careful);
    }
    return all_of(!unordered, LANES);
}

/* Makes a burst of each pass that can go on. */
INLINE void advance(const call *k, slider *s, rings *r) {
    long lead = s->across.at - end_needed(&s->down), end = end_needed(&s->across);
    bool across = lead < BURST, down = lead >= 0;
    while (SHARES && s->shared < end) {
        if (RARELY(s->shared < 0 || s->shared + BURST > s->inputs))
            share_burst(k, s, r, true);
        else
            share_burst(k, s, r, false);
    }
    long margin = (long)SIZE_W * s->across.step + LANES;
    if (RARELY(s->nan || s->across.source < s->begun + 2 * margin || end + margin > s->inputs ||
               s->down.at < 0 || s->down.at + BURST > s->outputs)) {
        s->nan |= !burst(k, s, r, across, down, true);
    } else {
        s->nan = !(!down    ? burst(k, s, r, true, false, false)
                   : across ? burst(k, s, r, true, true, false)
                            : burst(k, s, r, false, true, false));
        if (RARELY(s->nan)) {
            seek(&s->across, s->across.at);
            return;
        }
    }
    if (across && (s->across.at & s->ring_mask) == 0) {
        for (int ring = 0; ring < RINGS; ring++)
            r->value[ring][s->ring_mask / LANES + 1] = r->value[ring][0];
        if (KEEPS_CODES)
            r->tap[s->ring_mask / LANES + 1] = r->tap[0];
    }
    s->across.at += across ? BURST : 0;
}

/* Masked lanes may load any part of a ring. */
INLINE void clear_rings(const slider *s, rings *r) {
    for (long i = 0; i <= s->ring_mask / LANES + 1; i++) {
        for (int ring = 0; ring < RINGS; ring++)
            r->value[ring][i] = VALUES(0);
        if (KEEPS_CODES)
            r->tap[i] = TAPS(0);
    }
    for (long i = 0; SHARES && i <= s->share_mask / LANES + 1; i++)
        r->share[i] = VALUES(0);
}

/* Makes the tensor's first element the start of a line. */
INLINE void flatten(tensor *t, offset element_bytes) {
    anchor(t, t->origin, element_bytes);
    set_place(&t->strides, on_line(1));
}

POOL_KERNEL(slide_flat) {
    call k = OPEN_CALL();
    flatten(&k.in, STORED_BYTES);
    flatten(&k.out, STORED_BYTES);
    flatten(&k.indices, index_bytes(INDEX_TYPE));
    rings r;
    slider s;
    s.across = COPY(open_pass(&k.w, k.tile.c, IS_BACKWARD));
    s.down = COPY(open_pass(&k.h, s.across.length, IS_BACKWARD));
    s.row = COPY(open_pass(&k.w, k.tile.c, false));
    s.plane = COPY(open_pass(&k.h, s.row.length, false));
    long planes = arguments.batch * k.channels / k.tile.c;
    s.inputs = planes * (IS_BACKWARD ? k.h.output : k.h.input) * s.across.source_length;
    s.outputs = planes * s.down.length;
    s.ring_mask = k.tile.h - 1;
    s.share_mask = k.tile.w - 1;
    k.streaming = may_stream(&k, &arguments);
    s.nan = false;
    clear_rings(&s, &r);

    /* Vectors start where the output's address is aligned, so the first may start before it. */
    long skew = (size_t)k.out.data / STORED_BYTES % (64 / MIN(STORED_BYTES, 4));
    long first = ITEM * arguments.share - skew;
    long end = MIN(first + arguments.share, s.outputs);
    seek(&s.down, first);
    seek(&s.across, first_needed(&s.down));
    s.shared = first_needed(&s.across);
    s.begun = MAX(s.across.source, 0);
    seek(&s.row, IS_BACKWARD ? s.shared : first);
    seek(&s.plane, s.row.at);
    while (s.down.at < end)
        advance(&k, &s, &r);
    finish_streams(LANES == 16 && k.streaming);
}
