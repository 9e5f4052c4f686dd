/* The shape command: what a window gives in each framework. It opens no device. */
#include "window_flags.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_ROWS = 32,
    CELL_SIZE = 512,
};

enum {
    FRAMEWORK,
    OUTPUT,
    STRIDE,
    PAD_LOW,
    PAD_HIGH,
    OVERHANG,
    PYTORCH,
    COLUMNS,
};

/* A refusal takes the place of every cell after the framework. */
typedef struct row {
    char cells[COLUMNS][CELL_SIZE];
    char refusal[CELL_SIZE];
} row;

typedef struct input {
    int rank;
    int64_t shape[CLPOOL_MAX_RANK];
} input;

static const flag shape_flags[] = {
    {"pool", "KIND", "max (the default), avg, sum or lp"},
    {"channels-last", NULL, "SHAPE and the output are NxHxWxC or HxWxC"},
    {0},
};

static const char *const kinds[] = {"max", "avg", "sum", "lp", NULL};

#define APPEND(cell, ...) snprintf((cell) + strlen(cell), CELL_SIZE - strlen(cell), __VA_ARGS__)

/* As Python writes it: 3, or (3, 2). Left out if every size is `usual`. */
static void append_setting(char *cell, const char *name, const int64_t *sizes, int rank,
                           int64_t usual) {
    bool equal = true;
    for (int axis = 1; axis < rank; axis++)
        equal = equal && sizes[axis] == sizes[0];
    if (!equal)
        APPEND(cell, "%s=(%s)", name, join_sizes(sizes, rank, ", ").text);
    else if (sizes[0] != usual)
        APPEND(cell, "%s=%" PRId64, name, sizes[0]);
}

/* A window's axes as one array for each setting. */
typedef struct geometry {
    int64_t output[CLPOOL_MAX_WINDOW_RANK], size[CLPOOL_MAX_WINDOW_RANK],
        stride[CLPOOL_MAX_WINDOW_RANK], dilation[CLPOOL_MAX_WINDOW_RANK],
        pad_low[CLPOOL_MAX_WINDOW_RANK], pad_high[CLPOOL_MAX_WINDOW_RANK],
        overhang[CLPOOL_MAX_WINDOW_RANK];
} geometry;

static bool lay_window(const clpool_window *window, const int64_t *plane, geometry *laid) {
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    if (!succeeded(clpool_window_axes(window, plane, axes)))
        return false;
    *laid = (geometry){0};
    for (int i = 0; i < window->rank; i++) {
        laid->output[i] = axes[i].output;
        laid->size[i] = axes[i].size;
        laid->stride[i] = axes[i].stride;
        laid->dilation[i] = axes[i].dilation;
        laid->pad_low[i] = axes[i].pad_low;
        laid->pad_high[i] = axes[i].pad_high;
        laid->overhang[i] = axes[i].overhang;
    }
    return true;
}

static void describe_in_pytorch(clpool_pool_kind kind, const clpool_window *window,
                                const int64_t *plane, char *cell) {
    clpool_window same;
    geometry laid;
    if (!succeeded(clpool_pytorch_equivalent(kind, window, plane, &same)) ||
        !lay_window(&same, plane, &laid)) {
        APPEND(cell, "none: %s", failure_text());
        return;
    }
    append_setting(cell, "kernel_size", laid.size, same.rank, 0);
    append_setting(cell, ", stride", laid.stride, same.rank, 0);
    append_setting(cell, ", padding", laid.pad_low, same.rank, 0);
    append_setting(cell, ", dilation", laid.dilation, same.rank, 1);
    if (same.rounding == CLPOOL_ROUND_UP)
        APPEND(cell, ", ceil_mode=True");
    if (kind == CLPOOL_POOL_SUM || (kind == CLPOOL_POOL_AVG && same.divisor))
        APPEND(cell, ", divisor_override=%" PRId64, kind == CLPOOL_POOL_SUM ? 1 : same.divisor);
    else if (kind == CLPOOL_POOL_AVG && same.divisor_rule == CLPOOL_DIVIDE_REAL)
        APPEND(cell, ", count_include_pad=False");
}

/* Fails only for bad flags; a framework's refusal goes in the row. */
static bool fill_row(const arguments *args, window_request request, input x, row *filled) {
    clpool_window window;
    if (!window_from_flags(args, &request, &window))
        return false;
    int rank = window.rank;
    if (x.rank < rank || x.rank > rank + 2)
        return FAIL_USAGE("the shape is %s, but %d-D pooling takes %d to %d axes; see --dims",
                          SIZES(x.shape, x.rank), rank, rank, rank + 2);
    int64_t *plane = x.shape + x.rank - rank - (moved_channel_axis(args, x.rank, rank) >= 0);
    geometry laid;
    APPEND(filled->cells[FRAMEWORK], "%s", clpool_framework_name(request.framework));
    if (!succeeded(clpool_framework_accepts(request.framework, request.kind, &window, plane)) ||
        !lay_window(&window, plane, &laid)) {
        APPEND(filled->refusal, "refuses: %s", failure_text());
        return true;
    }
    describe_in_pytorch(request.kind, &window, plane, filled->cells[PYTORCH]);
    memcpy(plane, laid.output, (size_t)rank * sizeof *plane);
    APPEND(filled->cells[OUTPUT], "%s", SIZES(x.shape, x.rank));
    APPEND(filled->cells[STRIDE], "%s", SIZES(laid.stride, rank));
    APPEND(filled->cells[PAD_LOW], "%s", SIZES(laid.pad_low, rank));
    APPEND(filled->cells[PAD_HIGH], "%s", SIZES(laid.pad_high, rank));
    APPEND(filled->cells[OVERHANG], "%s", SIZES(laid.overhang, rank));
    return true;
}

static void print_table(const row *rows, int count) {
    int widths[COLUMNS] = {0};
    for (int i = 0; i < count; i++)
        for (int column = 0; column < COLUMNS; column++)
            if ((int)strlen(rows[i].cells[column]) > widths[column])
                widths[column] = (int)strlen(rows[i].cells[column]);
    for (int i = 0; i < count; i++) {
        bool refused = rows[i].refusal[0];
        for (int column = 0; column < (refused ? OUTPUT : PYTORCH); column++)
            printf("%-*s  ", widths[column], rows[i].cells[column]);
        puts(refused ? rows[i].refusal : rows[i].cells[PYTORCH]);
    }
}

static bool run(const arguments *args) {
    static row rows[MAX_ROWS] = {{.cells = {"framework", "output", "stride", "pad-low", "pad-high",
                                            "overhang", "same values in PyTorch"}}};
    input x;
    x.rank = parse_sizes(args->operands[0], x.shape);
    if (!x.rank)
        return FAIL_USAGE("the shape is '%s', but must be like 20x16x50x32", args->operands[0]);
    int kind = CLPOOL_POOL_MAX;
    if (!flag_choice(args, "pool", kinds, &kind))
        return false;

    int count = 1, accepted = 0;
    do {
        window_request request = {(clpool_pool_kind)kind, CLPOOL_SLIDING,
                                  (clpool_framework)(count - 1)};
        if (!fill_row(args, request, x, &rows[count]))
            return false;
        accepted += !rows[count++].refusal[0];
    } while (!flag_text(args, "like") && count < MAX_ROWS && framework_names()[count - 1]);
    if (count == 2 && !accepted)
        return FAIL("%s %s", rows[1].cells[FRAMEWORK], rows[1].refusal);
    print_table(rows, count);
    return accepted || FAIL("every framework refuses this window");
}

const command shape_command = {
    .name = "shape",
    .summary = "Show a window's output size and padding in each framework",
    .usage = "SHAPE --kernel N|HxW [--pool KIND] [--like FRAMEWORK] [FLAGS]",
    .details =
        "SHAPE is NxCxHxW, CxHxW or HxW (in 2-D). Without --like, all frameworks are shown,\n"
        "each with its own defaults. The overhang is how far rounding up takes the last\n"
        "window past the padding. No OpenCL driver is needed.\n",
    .examples =
        "  clpool shape 20x16x50x32 --kernel 3 --stride 2\n"
        "  clpool shape 50x32 --kernel 3 --stride 2 --pad same --pool avg --like mindspore\n"
        "  clpool shape 1x112x112x64 --kernel 3 --stride 2 --pad same --channels-last\n",
    .operands = 1,
    .flags = {shape_flags, sliding_flags, window_flags, divisor_flags, lp_flags},
    .run = run,
};
