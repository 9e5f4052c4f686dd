/* The demo command: pools and unpools a picture, times both, and shows the three side by side. */
#include "device.h"
#include "files.h"

#include <math.h>
#include <stdlib.h>

enum {
    DRAWN_HEIGHT = 800,
    DRAWN_WIDTH = 1200,
    GAP = 8,
    TIMED_RUNS = 11,
};

static const flag demo_flags[] = {
    {"output", "OUT", "where the picture goes (default: quickstart.png)"},
    {0},
};

/* Rounding up keeps the last row and column of an odd size. */
static const clpool_window window = {
    .rank = 2, .size = {2, 2}, .rounding = CLPOOL_ROUND_UP, .index_format = CLPOOL_INDEX_WINDOW};

/* What the profile records of one call add up to. */
typedef struct timing {
    double ms;
    int64_t bytes;
    char variant[64];
} timing;

typedef struct demo {
    clpool_runtime *runtime;
    clpool_launch launch;
    timing latest;
    array input, pooled, indices, unpooled, sheet;
} demo;

/* A Julia set: its fine threads show what pooling keeps. */
static bool draw(array *picture) {
    enum {
        MAX_STEPS = 300,
    };
    if (!array_create(picture,
                      c_order(CLPOOL_FLOAT32, 3, (int64_t[]){3, DRAWN_HEIGHT, DRAWN_WIDTH})))
        return false;
    picture->bit_depth = 8;
    for (int row = 0; row < DRAWN_HEIGHT; row++)
        for (int column = 0; column < DRAWN_WIDTH; column++) {
            double re = (column - DRAWN_WIDTH / 2.0) * 3.2 / DRAWN_WIDTH;
            double im = (row - DRAWN_HEIGHT / 2.0) * 3.2 / DRAWN_WIDTH;
            int steps = 0;
            for (; steps < MAX_STEPS && re * re + im * im < 4; steps++) {
                double next_re = re * re - im * im - 0.8;
                im = 2 * re * im + 0.156;
                re = next_re;
            }
            for (int channel = 0; channel < 3; channel++)
                ((float *)picture->data)[(channel * DRAWN_HEIGHT + row) * DRAWN_WIDTH + column] =
                    (float)round(127.5 + 127.5 * cos(0.6 * sqrt(steps) + 2.4 + 0.6 * channel));
        }
    return true;
}

/* Lays the picture over white and drops its alpha, which unpooling would turn into holes. */
static void flatten(array *picture) {
    int64_t *shape = picture->tensor.shape, cells = shape[1] * shape[2];
    if (shape[0] % 2 == 1)
        return;
    float *values = picture->data, white = (float)((1 << picture->bit_depth) - 1);
    const float *alpha = values + --shape[0] * cells;
    for (int64_t i = 0; i < shape[0] * cells; i++)
        values[i] = white + (values[i] - white) * alpha[i % cells] / white;
}

static bool load_picture(const char *path, array *picture) {
    if (!load_array(path, picture))
        return false;
    if (!picture->bit_depth)
        return FAIL("%s: the demo takes a PNG or a JPEG; for arrays, see max-pool", path);
    flatten(picture);
    return true;
}

static void on_profile(const clpool_profile *profile, void *user_data) {
    timing *call = user_data;
    call->ms += profile->kernel_ms;
    call->bytes = profile->bytes > call->bytes ? profile->bytes : call->bytes;
    snprintf(call->variant, sizeof call->variant, "%s", profile->variant);
}

static clpool_status pool(const demo *show) {
    return clpool_max_pool(show->runtime, &window, &show->input.tensor, &show->pooled.tensor,
                           &show->indices.tensor, &show->launch);
}

static clpool_status unpool(const demo *show) {
    return clpool_max_unpool(show->runtime, &window, &show->pooled.tensor, &show->indices.tensor,
                             &show->unpooled.tensor, &show->launch);
}

static int by_time(const void *one, const void *other) {
    double a = ((const timing *)one)->ms, b = ((const timing *)other)->ms;
    return (a > b) - (a < b);
}

/* Prints the median run. An extra first one compiles and warms up. */
static bool time_step(demo *show, const char *name, clpool_status (*step)(const demo *),
                      const array *result) {
    timing runs[1 + TIMED_RUNS];
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        show->latest = (timing){0};
        if (!succeeded(step(show)) || !succeeded(clpool_finish(show->runtime)))
            return false;
        runs[i] = show->latest;
    }
    qsort(runs + 1, TIMED_RUNS, sizeof *runs, by_time);
    const timing *median = &runs[1 + TIMED_RUNS / 2];
    printf("%-11s %s in %.3f ms, %.1f GB/s (%s)\n", name, SIZES(result->tensor.shape, 3),
           median->ms, (double)median->bytes / median->ms / 1e6, median->variant);
    return download_array(show->runtime, result);
}

static bool pool_and_unpool(const arguments *args, demo *show) {
    const clpool_tensor *x = &show->input.tensor;
    clpool_options options = {.on_profile = on_profile, .profile_user_data = &show->latest};
    clpool_tensor y, indices;
    if (!open_device(args, options, &show->runtime))
        return false;
    printf("%-11s %s\n", "device", clpool_runtime_device(show->runtime)->name);
    printf("%-11s %s float32\n", "input", SIZES(x->shape, x->rank));
    return succeeded(clpool_describe_pooled(&window, x, &y)) &&
           succeeded(clpool_describe_indices(&window, x, &indices)) &&
           upload_array(show->runtime, &show->input) &&
           create_result(show->runtime, y, &show->pooled) &&
           create_result(show->runtime, indices, &show->indices) &&
           create_result(show->runtime, clpool_tensor_like(x, x->dtype, NULL), &show->unpooled) &&
           time_step(show, "max-pool", pool, &show->pooled) &&
           time_step(show, "max-unpool", unpool, &show->unpooled);
}

/* Centres the panel vertically, and returns the column where the next one starts. */
static int64_t paste(const array *panel, int64_t left, array *sheet) {
    const int64_t *shape = panel->tensor.shape, *from = panel->tensor.strides,
                  *to = sheet->tensor.strides;
    int64_t top = (sheet->tensor.shape[1] - shape[1]) / 2;
    for (int64_t channel = 0; channel < shape[0]; channel++)
        for (int64_t y = 0; y < shape[1]; y++)
            for (int64_t x = 0; x < shape[2]; x++)
                ((float *)sheet->data)[channel * to[0] + (top + y) * to[1] + left + x] =
                    (float)array_value(panel, channel * from[0] + y * from[1] + x * from[2]);
    return left + shape[2] + GAP;
}

static bool compose(demo *show) {
    const int64_t *shape = show->input.tensor.shape;
    int64_t width = 2 * (shape[2] + GAP) + show->pooled.tensor.shape[2];
    array *sheet = &show->sheet;
    if (!array_create(sheet, c_order(CLPOOL_FLOAT32, 3, (int64_t[]){shape[0], shape[1], width})))
        return false;
    sheet->bit_depth = show->input.bit_depth;
    for (int64_t i = 0; i < shape[0] * shape[1] * width; i++)
        ((float *)sheet->data)[i] = (float)((1 << sheet->bit_depth) - 1);
    paste(&show->unpooled, paste(&show->pooled, paste(&show->input, 0, sheet), sheet), sheet);
    return true;
}

static bool run(const arguments *args) {
    const char *path = flag_text(args, "output") ? flag_text(args, "output") : "quickstart.png";
    demo show = {.launch = launch_from_flags(args)};
    encoder *encode = NULL;
    bool ok =
        choose_encoder(path, &encode) &&
        (args->operand_count ? load_picture(args->operands[0], &show.input) : draw(&show.input)) &&
        pool_and_unpool(args, &show) && compose(&show) &&
        save_outputs(&(output){path, encode, show.sheet}, 1);
    if (ok)
        printf("%-11s %s: input | pooled | unpooled\n", "wrote", path);
    array *arrays[] = {&show.input, &show.pooled, &show.indices, &show.unpooled, &show.sheet};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        array_free(arrays[i]);
    clpool_runtime_destroy(show.runtime);
    return ok;
}

const command demo_command = {
    .name = "demo",
    .summary = "Pool and unpool a picture, and show the speed",
    .usage = "[PICTURE] [FLAGS]",
    .details =
        "Takes the maximum of each 2x2 window, puts it back in its cell, and writes the\n"
        "input, pooled and unpooled pictures side by side. Without a PICTURE, it draws one.\n"
        "Times are the median of 11 kernel runs, after a warm-up.\n",
    .examples = "  clpool demo\n"
                "  clpool demo photo.jpg -o compared.png\n",
    .optional_operands = 1,
    .flags = {demo_flags, device_flags},
    .run = run,
};
