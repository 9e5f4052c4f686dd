/* Random run-time arguments for a recipe. */
#include "ops/recipes.h"

#include "support/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GPU_VECTOR = 8
};

typedef enum size_class {
    RAGGED,
    TIDY, /* whole vectors in dense tensors */
    TALL, /* one sample, with rows enough to cut in bands */
    MANY_PLANES,
    NAN_LANES,
} size_class;

enum {
    NAN_LANE_COUNT = 76,
    NAN_LANE_ROWS = 3
};

/* No axis has length 1: the library would drop it, and compile a program for the window left. */
static void draw_sizes(random_source *source, test_case *test, size_class sizes, axis_order order) {
    int last = test->window.rank - 1;
    bool along_channels = order == ORDER_NHWC;
    test->no_batch_axis = one_in(source, 8);
    test->batch = random_between(source, 1, 2);
    test->channels = random_between(source, 1, along_channels ? 70 : 3);
    for (int a = 0; a < last; a++)
        test->full[a] = sizes == NAN_LANES
                            ? NAN_LANE_ROWS
                            : random_between(source, 2, (along_channels ? 8 : 14) / last);
    test->full[last] = random_between(source, 2, along_channels || one_in(source, 4) ? 12 : 150);
    if (sizes == TIDY && along_channels) {
        test->channels = 16 * random_between(source, 1, 4);
    } else if (sizes == TIDY) {
        test->full[last] = 16 * random_between(source, 1, 8);
    } else if (sizes == TALL) {
        test->batch = 1;
        test->channels = along_channels ? random_between(source, 16, 20) : 1;
        test->full[last] = test->full[last] / 2 + 1;
        test->full[0] = random_between(source, 100, 400) * (last == 0 ? 12 : 1) / (last + 1) * 2;
    } else if (sizes == MANY_PLANES) {
        test->batch = random_between(source, 3, 9);
        test->channels = random_between(source, 5, 24);
        test->full[last] = random_between(source, 2, 9);
    } else if (sizes == NAN_LANES) {
        test->batch = 1;
        test->channels = test->full[last] = NAN_LANE_COUNT;
    }
}

/* The recipe's padding on both sides, as networks have it, which no variant should decline. */
static void place_as_usual(random_source *source, test_case *test, const recipe *program) {
    clpool_window *window = &test->window;
    for (int a = 0; a < window->rank; a++) {
        window->pad_low[a] = window->pad_high[a] = program->window.pad_low[a];
        if (window->placement == CLPOOL_ADAPTIVE)
            window->adaptive_output[a] = (int64_t)1 << random_between(source, 0, 2);
        if (window->placement == CLPOOL_FRACTIONAL) {
            window->adaptive_output[a] = (test->full[a] * 2 + 2) / 3;
            test->full[a] += window->size[a];
        }
        while (case_geometry(test).axes[a].output == 0)
            test->full[a]++;
    }
}

static int64_t round_up(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Gives the last axis the recipe's low padding, and rows of whole vectors if asked. */
static void fix_rows(test_case *test, const recipe *program, int multiple) {
    clpool_window *window = &test->window;
    int last = window->rank - 1;
    window->padding = CLPOOL_PAD_EXPLICIT;
    window->pad_low[last] = program->window.pad_low[last];
    memset(test->pooled, 0, sizeof test->pooled);
    test->full[last] = round_up(test->full[last], multiple);
    for (int a = 0; a <= last; a++)
        while (case_geometry(test).axes[a].output == 0)
            test->full[a] += multiple;
    while (case_geometry(test).axes[last].output % multiple != 0)
        window->pad_high[last]++;
}

/* Strides become multiples of a vector, and offsets multiples of `alignment` and of no more. */
static void align(test_case *test, int alignment) {
    bool whole = alignment > 2;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        arrangement *how = &test->arrangements[role];
        how->offset = how->offset * GPU_VECTOR + (whole ? 0 : alignment);
        how->unguarded &= whole;
        for (int axis = 0; axis < AXIS_LIMIT && alignment > 1; axis++)
            how->gaps[axis] *= GPU_VECTOR;
    }
}

/* Windows wide enough for the widest vectors, which tile only if they are global. */
static void widen_spans(random_source *source, test_case *test) {
    int last = test->window.rank - 1;
    int64_t outputs = random_between(source, 2, 5);
    test->full[last] += 2 * GPU_VECTOR * (test->window.placement == CLPOOL_ADAPTIVE ? outputs : 1);
    if (test->window.placement == CLPOOL_ADAPTIVE) {
        test->window.adaptive_output[last] = outputs;
        test->full[last] = round_up(test->full[last], outputs) + 1;
    }
    memset(test->pooled, 0, sizeof test->pooled);
}

/* GPU kernels have a program for each left padding, width of vector, and shape of block. */
static void suit_gpu_variant(random_source *source, test_case *test, const recipe *program,
                             axis_order order) {
    const char *kind = kind_of(test->variant);
    int multiple = program->alignment > 1 ? GPU_VECTOR : 1;
    if (strstr("scatter gather cells fractional axes", kind))
        return;
    if (order == ORDER_NHWC)
        test->channels = round_up(test->channels % 32 + 2 * GPU_VECTOR, multiple);
    else if (test->window.rank == 1)
        test->channels++;
    if (strcmp(kind, "spans") == 0)
        widen_spans(source, test);
    else
        fix_rows(test, program, order == ORDER_NHWC ? 1 : multiple);
    align(test, program->alignment);
}

/* Dense tensors at any offset, which half the time keep their size. */
static void suit_flat_lines(random_source *source, test_case *test) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        const arrangement *how = &test->arrangements[role];
        test->arrangements[role] = (arrangement){.order = test->arrangements[REF_X].order,
                                                 .offset = how->offset,
                                                 .unguarded = how->unguarded};
    }
    if (one_in(source, 2)) {
        test->window.padding = CLPOOL_PAD_SAME;
        memset(test->window.pad_low, 0, sizeof test->window.pad_low);
        memset(test->window.pad_high, 0, sizeof test->window.pad_high);
    }
    /* The kernel takes the ends of a tensor, and of its share of one, by a slower path. */
    if (!test->no_batch_axis && test->channels * test->full[0] < 2000)
        test->batch *= 4;
}

/* Each number of channels is a program, so a recipe has just one. */
static void suit_pixels(test_case *test, const recipe *program) {
    static const int channels[] = {4, 5, 3, 2, 8};
    int last = test->window.rank - 1;
    int64_t planes = test->channels;
    test->channels = channels[test->seed / SEEDS_PER_RECIPE % COUNT(channels)];
    if (planes == NAN_LANE_COUNT) {
        test->no_batch_axis = false;
        test->batch = planes / test->channels;
    } else {
        test->full[last] += planes;
    }
    fix_rows(test, program, 1);
    for (ref_role role = 0; role < REF_ROLE_COUNT && test->seed % 8 != 7; role++) {
        test->arrangements[role].gaps[FIRST_SPATIAL_AXIS + last] = 0;
        test->arrangements[role].reversed &= ~(1U << (FIRST_SPATIAL_AXIS + last));
        test->arrangements[role].broadcast &= ~(1U << (FIRST_SPATIAL_AXIS + last));
    }
}

/* Planes without gaps, in more than one vector unless they are tall enough for several bands. */
static void suit_planes(random_source *source, test_case *test) {
    int64_t cells = case_geometry(test).cells;
    if (test->channels < NAN_LANE_COUNT && cells < 1000)
        test->channels += random_between(source, 0, 35);
    for (ref_role role = 0; role < REF_ROLE_COUNT && !one_in(source, 40); role++) {
        arrangement *how = &test->arrangements[role];
        unsigned outer = 1U << BATCH_AXIS | 1U << CHANNEL_AXIS;
        memset(how->gaps + FIRST_SPATIAL_AXIS, 0, sizeof how->gaps - 2 * sizeof *how->gaps);
        how->reversed &= outer;
        how->broadcast &= outer;
    }
}

/* Bends a random case so that the variant takes it, and with the recipe's program. */
static void suit_variant(random_source *source, test_case *test, const recipe *program) {
    const char *kind = kind_of(test->variant);
    int last = test->window.rank - 1;
    if (strcmp(kind, "rows") == 0) {
        fix_rows(test, program, 1);
    } else if (strcmp(kind, "pixels") == 0) {
        suit_pixels(test, program);
    } else if (strcmp(kind, "planes") == 0) {
        suit_planes(source, test);
    } else if (strcmp(kind, "spans") == 0 && test->window.placement == CLPOOL_GLOBAL &&
               test->full[0] >= 50 && last > 0) {
        /* Planes that are cut in bands. */
        test->channels = random_between(source, 1, 2);
        test->full[last] *= 1 + 70000 / case_geometry(test).cells;
        arrange_all(test, ORDER_NCHW);
    } else if (strcmp(kind, "flat") == 0 && !one_in(source, 8)) {
        suit_flat_lines(source, test);
    } else if (strcmp(kind, "separable") == 0 && test->channels * test->full[0] < 200 &&
               one_in(source, 3)) {
        /* Rows that take several tiles. */
        test->full[last] += random_between(source, 600, 1200) / (test->channels > 3 ? 8 : 1);
        memset(test->pooled, 0, sizeof test->pooled);
    }
}

/* Plane c has 1, NaN, 9, NaN, 2 from column c on, among smaller values. So each lane of a vector
 * along rows or channels, and of its tail, meets NaN while other lanes do not. */
static void put_nan_in_every_lane(test_case *test) {
    static const double pattern[] = {1, NAN, 9, NAN, 2};
    static double x[NAN_LANE_COUNT * NAN_LANE_COUNT * 64];
    int64_t cells = case_geometry(test).cells;
    int64_t width = test->full[test->window.rank - 1];
    if (cells * test->batch * test->channels > COUNT(x))
        abort();
    for (int64_t i = 0; i < cells * test->batch * test->channels; i++) {
        int64_t along = i % width - i / cells;
        x[i] = along >= 0 && along < COUNT(pattern) ? pattern[along] : -(double)(i % 7);
    }
    test->given[REF_X] = x;
}

static axis_order order_for(random_source *source, const char *variant) {
    const char *kind = kind_of(variant);
    if (strstr("scatter gather cells separable flat fractional axes", kind))
        return one_in(source, 2) ? ORDER_NHWC : ORDER_NCHW;
    return strstr("channels pixels boxes", kind) ? ORDER_NHWC : ORDER_NCHW;
}

test_case draw_recipe_case(const recipe *program, ref_operation operation, const char *variant,
                           uint64_t seed) {
    static const size_class classes[] = {TIDY,   RAGGED, RAGGED, RAGGED, RAGGED, TALL,       RAGGED,
                                         RAGGED, TIDY,   RAGGED, RAGGED, RAGGED, MANY_PLANES};
    random_source source = random_from(seed, operation);
    test_case test = {.operation = operation,
                      .variant = variant,
                      .seed = seed,
                      .window = program->window,
                      .p = program->p,
                      .activation = program->activation,
                      .samples_dtype =
                          ref_is_float(program->dtype) ? program->dtype : CLPOOL_FLOAT32,
                      .dtype = program->dtype,
                      .index_dtype = program->index_dtype,
                      .omitted = program->indices == NO_INDICES ? REF_BIT(REF_INDICES) : 0};
    test.window.nan_rule = program->nan_rule;
    test.window.index_format =
        program->indices == LOCAL_INDICES ? CLPOOL_INDEX_WINDOW : draw_plane_format(&source);
    memset(test.window.pad_low, 0, sizeof test.window.pad_low);
    size_class sizes = classes[seed % COUNT(classes)];
    if (operation == REF_MAX_POOL && ref_is_float(test.dtype) && seed % SEEDS_PER_RECIPE == 0)
        sizes = NAN_LANES;
    axis_order order = order_for(&source, variant);
    /* Each layout is a program, so a recipe has just one. */
    if (strcmp(variant, "gpu_spans") == 0 && seed / SEEDS_PER_RECIPE % 2)
        order = ORDER_NHWC;
    draw_sizes(&source, &test, sizes, order);
    if (sizes == TIDY || sizes == NAN_LANES) {
        place_as_usual(&source, &test, program);
        arrange_all(&test, order);
    } else {
        draw_placement(&source, &test);
        /* A variant has to decline a layout that it cannot do. */
        if (one_in(&source, 10))
            draw_arrangements(&source, &test);
        else
            draw_contiguous_arrangements(&source, &test, order);
    }
    if (strncmp(variant, "gpu", 3) == 0)
        suit_gpu_variant(&source, &test, program, order);
    else if (sizes != NAN_LANES || !strstr("separable flat", kind_of(variant)))
        suit_variant(&source, &test, program);
    draw_settings(&source, &test);
    if (sizes == NAN_LANES)
        put_nan_in_every_lane(&test);
    return test;
}
