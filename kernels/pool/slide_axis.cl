/* One axis of a sliding window of any size, in time that does not grow with it. A work-item takes
 * a block of neighbouring results whose ranges all reach one pivot. It reduces the cells before the
 * pivot backwards and the others forwards, and joins the two for each result. Results go to
 * scratch, for the next axis to read. Expects AXIS: 0 for w, which is first, 1 for h and 2 for d.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, AXIS, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER,
 * QUANTIZED, RAGGED, REDUCTION, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "reduce.h"

#include "access.h"
#include "grid.h"

#define IS_BACKWARD (REDUCTION == BACKWARD_SUM)
#define SOURCES(axis) (IS_BACKWARD ? (axis).output : (axis).input)
#define RESULTS(axis) (IS_BACKWARD ? (axis).input : (axis).output)
#define ALONG(thing) (AXIS == 0 ? (thing).w : AXIS == 1 ? (thing).h : (thing).d)
#define WORDS (REDUCTION == REDUCE_MAX ? 2 : 1) /* in scratch: a value, and any code */

#ifdef TWO_D
#define LAST_AXIS 1
#else
#define LAST_AXIS 2
#endif

INLINE range range_of(const axis *a, offset i) {
    offset start = i * a->stride - a->pad;
    offset first = IS_BACKWARD ? windows_over(a, i, i).first : start;
    offset end = IS_BACKWARD ? windows_over(a, i, i).end : start + a->size;
    return (range){MIN(MAX(first, 0), SOURCES(*a)), MIN(MAX(end, 0), SOURCES(*a))};
}

INLINE place along_axis(place p, offset i) {
    return moved(p, AXIS == 2 ? i : p.d, AXIS == 1 ? i : p.h, AXIS == 0 ? i : p.w);
}

/* The results of one axis follow those of the axes before it. */
INLINE global VALUE *entry_of(const call *k, const clp_pool_arguments *a, int pass, place p) {
    long planes = a->batch * a->channels, first = 0;
    long depth = SOURCES(k->d), height = SOURCES(k->h), width = RESULTS(k->w);
    if (pass > 0)
        first += planes * depth * height * width, height = RESULTS(k->h);
    if (pass > 1)
        first += planes * depth * height * width, depth = RESULTS(k->d);
    long cell = (p.d * height + p.h) * width + p.w, cells = depth * height * width;
    first += p.n * a->channels * cells +
             (a->channels_inner ? cell * a->channels + p.c : p.c * cells + cell);
    return (global VALUE *)k->ggx.data + a->tile_width + first * WORDS;
}

INLINE reduction read_entry(global const VALUE *entry) {
    return (reduction){entry[0], 0, WORDS > 1 ? *(global const int *)(entry + 1) : 0, 0};
}

INLINE void write_entry(global VALUE *entry, const reduction *f) {
    entry[0] = f->value;
    if (WORDS > 1)
        *(global int *)(entry + 1) = f->code;
}

/* Adds what comes later in the window. A code counts only if its value is NaN or above LOWEST. */
INLINE void append(const call *k, reduction *f, values value, ints code) {
    if (REDUCTION != REDUCE_MAX)
        f->value += value;
    else if (!IS_FLOAT) /* llvmpipe ends the process on a choice between a signed byte and LOWEST */
        f->code = value > f->value ? code : f->code, f->value = max(value, f->value);
    else if (replaces(k, value, f->value, 0))
        f->value = value, f->code = code;
}

INLINE reduction read_source(const call *k, const clp_pool_arguments *a, place p) {
    if (AXIS > 0)
        return read_entry(entry_of(k, a, AXIS - 1, p));
    values v = load(&k->in, p, all_lanes());
    if (IS_BACKWARD) {
        box b = box_at(k, p);
        v = divide(k, v,
                   counted_taps(&k->d, b.d) * counted_taps(&k->h, b.h) * counted_taps(&k->w, b.w));
    }
    return start_part(k, v);
}

INLINE void finish(const call *k, place p, const reduction *all) {
    if (IS_BACKWARD) {
        store_result(k, p, all->value, 1);
        return;
    }
    box b = box_at(k, p);
    reduction f = start_reduction(k, first_code(k, &b));
    /* Some rules for NaN ask whether it is the first cell. */
    if (REDUCTION == REDUCE_MAX && IS_FLOAT && f.first != NO_CODE) {
        place cell = cell_of(k, p, &b, b.d.real.first, b.h.real.first, b.w.real.first);
        reduce_cell(k, &f, load(&k->in, cell, all_lanes()), 0, f.first);
    }
    append(k, &f, all->value, all->code);
    finish_box(k, f, p, &b, 1);
}

POOL_KERNEL(slide_axis) {
    call k = OPEN_CALL();
    const axis *a = AXIS == 0 ? &k.w : AXIS == 1 ? &k.h : &k.d;
    offset block = IS_BACKWARD ? a->size : (a->size + a->stride - 1) / a->stride;
    offset blocks = (RESULTS(*a) + block - 1) / block, number = ITEM;
    place p;
    if (arguments.channels_inner)
        p.c = take(&number, k.channels);
    p.w = take(&number, AXIS == 0 ? blocks : RESULTS(k.w));
    p.h = take(&number, AXIS == 0 ? SOURCES(k.h) : AXIS == 1 ? blocks : RESULTS(k.h));
    p.d = take(&number, AXIS == 2 ? blocks : SOURCES(k.d));
    if (!arguments.channels_inner)
        p.c = take(&number, k.channels);
    if ((p.n = number) >= arguments.batch)
        return;
    offset first = ALONG(p) * block, end = MIN(first + block, RESULTS(*a));
    offset pivot = range_of(a, end - 1).first;

    /* Codes count from the pivot, until a result is whole. */
    reduction f = {NEUTRAL, 0, 0, 0};
    carries carried = no_carries();
    for (offset i = end - 1, cell = pivot; i >= first; i--) {
        for (offset low = range_of(a, i).first; cell > low;) {
            reduction part = read_source(&k, &arguments, along_axis(p, --cell));
            reduction later = {f.value, 0, f.code, 0};
            f.value = NEUTRAL;
            append(&k, &f, part.value, part.code + (cell - pivot) * a->code);
            append(&k, &f, later.value, later.code);
            count_term(&f, &carried);
        }
        reduction before = {f.value, 0, f.code, 0};
        add_carries(&before, &carried);
        write_entry(entry_of(&k, &arguments, AXIS, along_axis(p, i)), &before);
    }
    f.value = NEUTRAL;
    carried.small = carried.large = 0, carried.terms = 0;
    for (offset i = first, cell = pivot; i < end; i++) {
        for (offset high = range_of(a, i).end; cell < high; cell++) {
            reduction part = read_source(&k, &arguments, along_axis(p, cell));
            append(&k, &f, part.value, part.code + (cell - pivot) * a->code);
            count_term(&f, &carried);
        }
        global VALUE *entry = entry_of(&k, &arguments, AXIS, along_axis(p, i));
        reduction all = read_entry(entry);
        append(&k, &all, f.value, f.code);
        add_carries(&all, &carried);
        all.code += (pivot - i * a->stride + a->pad) * a->code;
        if (AXIS == LAST_AXIS)
            finish(&k, along_axis(p, i), &all);
        else
            write_entry(entry, &all);
    }
}
