#include "sweep.h"

#include <string.h>

enum {
    BASE_WINDOW = 3,
    LARGEST_WINDOW = 1024,
    TARGET_WINDOW = 31,
    STRIDE_OF_WINDOW = 0
};

/* Marks the windows, and returns the largest. */
static int read_windows(const names *list, bool *wanted) {
    int largest = 0;
    for (int i = 0; i < list->count; i++) {
        char first_text[32];
        const char *item = list->items[i], *dash = strchr(item + 1, '-');
        snprintf(first_text, sizeof first_text, "%.*s", dash ? (int)(dash - item) : 31, item);
        int first = parse_count("window", first_text, 1, LARGEST_WINDOW);
        int last = dash ? parse_count("window", dash + 1, first, LARGEST_WINDOW) : first;
        for (int window = first; window <= last; window++)
            wanted[window] = true;
        largest = last > largest ? last : largest;
    }
    return largest;
}

static workload describe_series(const char *op, const char *shape_text, const char *stride_text) {
    int64_t shape[2 + CLPOOL_MAX_WINDOW_RANK] = {0};
    int rank = parse_axes(shape_text, (int)COUNT_OF(shape), shape) - 2;
    bool valid = rank > 0;
    for (int i = 0; valid && i < 2 + rank; i++)
        valid = shape[i] > 0;
    if (!valid)
        die("--shape cannot be \"%s\"; it must be like 4x64x128x128", shape_text);
    workload series = {
        .batch_cpu = shape[0], .batch_gpu = shape[0], .channels = shape[1], .window.rank = rank};
    memcpy(series.size, shape + 2, sizeof series.size);
    bool tiles = strcmp(stride_text, "window") == 0;
    series.window.stride[0] =
        tiles ? STRIDE_OF_WINDOW : parse_count("stride", stride_text, 1, LARGEST_WINDOW);
    snprintf(series.op, sizeof series.op, "%s", op);
    snprintf(series.name, sizeof series.name, "%s-%s-s%.16s", op, format_axes(shape, 2 + rank).text,
             stride_text);
    return series;
}

/* Overlapping windows are padded as networks pad them, to keep the size at stride 1. */
static workload with_window(const workload *series, int size) {
    workload row = *series;
    int64_t stride = series->window.stride[0] == STRIDE_OF_WINDOW ? size : series->window.stride[0];
    for (int i = 0; i < row.window.rank; i++) {
        row.window.size[i] = size;
        row.window.stride[i] = stride;
        row.window.pad_low[i] = row.window.pad_high[i] = stride < size ? (size - 1) / 2 : 0;
    }
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    must_suit(&row, clpool_window_axes(&row.window, row.size, axes));
    return row;
}

static void add_series(workload_list *list, const workload *series, const names *windows) {
    bool wanted[LARGEST_WINDOW + 1] = {0};
    int largest = read_windows(windows, wanted);
    bool has_pair = wanted[BASE_WINDOW] && largest > BASE_WINDOW;
    for (int size = 1; size <= largest; size++) {
        if (has_pair && size == largest)
            add_row(list, with_window(series, BASE_WINDOW));
        if (wanted[size] && !(has_pair && size == BASE_WINDOW))
            add_row(list, with_window(series, size));
    }
    if (has_pair)
        list->rows[list->count - 1].joins_previous = true;
}

workload_list sweep_rows(const options *chosen) {
    workload_list list = {0};
    for (int shape = 0; shape < chosen->shapes.count; shape++)
        for (int stride = 0; stride < chosen->strides.count; stride++)
            for (int op = 0; op < chosen->ops.count; op++) {
                workload series =
                    describe_series(chosen->ops.items[op], chosen->shapes.items[shape],
                                    chosen->strides.items[stride]);
                add_series(&list, &series, &chosen->windows);
            }
    return list;
}

void print_sweep_summary(const session *run) {
    const char *gap = "\n";
    for (const result *r = run->results; r < run->results + run->result_count; r++) {
        if (!r->is_headline || !r->row->joins_previous)
            continue;
        const clpool_window *window = &r->row->window;
        double ratio = r->ms / find_twin(run, r, r->row - 1, r->dtype)->ms;
        printf("%s%-22s %-8s %s %-8s time at window %d over window %d: %5.2f", gap, r->row->name,
               r->timed.name, layout_names[r->layout], clpool_dtype_name(r->dtype),
               (int)window->size[0], BASE_WINDOW, ratio);
        int most = r->uses_indices ? 5 : 3;
        if (run->on_cpu && r->dtype == CLPOOL_FLOAT32 && window->size[0] == TARGET_WINDOW &&
            window->stride[0] == 1)
            printf("  target %d, %s", most, ratio <= most ? "met" : "missed");
        putchar('\n');
        gap = "";
    }
}
