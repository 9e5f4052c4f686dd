#include "workloads.h"

#include "cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum column {
    NAME,
    OP,
    BATCH_CPU,
    CHANNELS,
    SIZE, /* a table must have those up to here */
    BATCH_GPU,
    KERNEL,
    STRIDE,
    PAD,
    EXTRA,
    OFFSET,
    NEIGHBOUR,
    COLUMNS
} column;

static const char *const column_names[COLUMNS] = {"name", "op",        "batch_cpu", "channels",
                                                  "size", "batch_gpu", "kernel",    "stride",
                                                  "pad",  "extra",     "offset",    "neighbour"};

typedef struct reader {
    workload_list *list;
    char *error;
    bool has_heading;
    column columns[MOST_CELLS]; /* what each position holds; COLUMNS if it has no heading */
    size_t line;
    const char *cells[COLUMNS]; /* of the row at hand */
} reader;

#define FAIL(r, ...) fail_at((r)->line, (r)->error, __VA_ARGS__)

int parse_axes(const char *text, int most, int64_t *numbers) {
    for (int count = 1; count <= most && isdigit((unsigned char)*text); count++) {
        char *end;
        numbers[count - 1] = strtoll(text, &end, 10);
        if (numbers[count - 1] > INT32_MAX || (*end && tolower((unsigned char)*end) != 'x'))
            break;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

axes_text format_axes(const int64_t *numbers, int rank) {
    axes_text made = {""};
    for (int i = 0; i < rank; i++) {
        size_t length = strlen(made.text);
        snprintf(made.text + length, sizeof made.text - length, "%s%" PRId64, i ? "x" : "",
                 numbers[i]);
    }
    return made;
}

axes_text abbreviate_axes(const int64_t *numbers, int rank) {
    for (int i = 1; i < rank; i++)
        if (numbers[i] != numbers[0])
            return format_axes(numbers, rank);
    return format_axes(numbers, numbers[0] != 0);
}

const int64_t *kernel_of(const workload *row) {
    return row->window.placement == CLPOOL_ADAPTIVE ? row->window.adaptive_output
                                                    : row->window.size;
}

static bool read_heading(reader *r, const table_row *heading) {
    bool found[COLUMNS + 1] = {0};
    for (int i = 0; i < MOST_CELLS; i++) {
        column c = 0;
        while (c < COLUMNS && strcasecmp(column_names[c], heading->cells[i]) != 0)
            c++;
        if (*heading->cells[i] && c == COLUMNS)
            return FAIL(r, "the heading has an unknown column \"%s\"; see what --list prints",
                        heading->cells[i]);
        if (c < COLUMNS && found[c])
            return FAIL(r, "the heading has the column \"%s\" twice", column_names[c]);
        found[c] = true;
        r->columns[i] = c;
    }
    for (column c = 0; c <= SIZE; c++)
        if (!found[c])
            return FAIL(r, "the heading has no column \"%s\"", column_names[c]);
    return r->has_heading = true;
}

static bool read_text(const reader *r, column c, char text[WORKLOAD_TEXT_SIZE]) {
    if (snprintf(text, WORKLOAD_TEXT_SIZE, "%s", r->cells[c]) >= WORKLOAD_TEXT_SIZE)
        return FAIL(r, "%s is longer than %d bytes", column_names[c], WORKLOAD_TEXT_SIZE - 1);
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) || (c == EXTRA && *at == ' '))
            return FAIL(r, "%s holds a %s", column_names[c],
                        *at == ' ' ? "space" : "line break, tab or control character");
    return true;
}

/* One number serves every axis. An empty cell leaves them as they are. */
static bool read_numbers(const reader *r, column c, int rank, int64_t lowest, int64_t *numbers) {
    if (!*r->cells[c])
        return true;
    int count = parse_axes(r->cells[c], rank, numbers);
    bool valid = count == 1 || count == rank;
    for (int i = 0; valid && i < rank; i++) {
        numbers[i] = numbers[count == 1 ? 0 : i];
        valid = numbers[i] >= lowest;
    }
    return valid || FAIL(r, "%s is \"%s\", but must be a whole number from %" PRId64 " to %d%s",
                         column_names[c], r->cells[c], lowest, INT32_MAX,
                         rank > 1 ? ", or one for each axis of size, as in 3x2" : "");
}

static bool has_window(const char *op) {
    static const char *const others[] = {"split",
                                         "concat",
                                         "add",
                                         "relu",
                                         "silu",
                                         "reduce_sum",
                                         "reduce_variance",
                                         "batch_norm",
                                         "group_norm",
                                         "softmax",
                                         "log_softmax",
                                         "sgd",
                                         "adam",
                                         "resize",
                                         "pad",
                                         "matmul",
                                         NULL};
    const char *const *other = others;
    while (*other && strcmp(*other, op) != 0)
        other++;
    return !*other;
}

static bool read_window(const reader *r, workload *row) {
    clpool_window *window = &row->window;
    window->rank = parse_axes(r->cells[SIZE], CLPOOL_MAX_WINDOW_RANK, row->size);
    if (window->rank == 0)
        return FAIL(r, "size is \"%s\", but must be 1 to 3 whole numbers, as in 112x112",
                    r->cells[SIZE]);
    bool adaptive = strncmp(row->op, "adaptive_", strlen("adaptive_")) == 0;
    if (has_window(row->op) && !*r->cells[KERNEL])
        return FAIL(r, "kernel is empty");
    window->placement = adaptive ? CLPOOL_ADAPTIVE : CLPOOL_SLIDING;
    if (!read_numbers(r, SIZE, window->rank, 1, row->size) ||
        !read_numbers(r, KERNEL, window->rank, 1,
                      adaptive ? window->adaptive_output : window->size))
        return false;
    for (int i = 0; i < window->rank; i++)
        window->stride[i] = strcmp(row->op, "conv") == 0 ? 1 : window->size[i];
    if (!read_numbers(r, STRIDE, window->rank, 1, window->stride) ||
        !read_numbers(r, PAD, window->rank, 0, window->pad_low))
        return false;
    memcpy(window->pad_high, window->pad_low, sizeof window->pad_high);
    return true;
}

static workload *find_row(const workload_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->rows[i].name, name) == 0)
            return &list->rows[i];
    return NULL;
}

static bool read_workload(const reader *r, workload *row) {
    for (column c = 0; c <= SIZE; c++)
        if (!*r->cells[c])
            return FAIL(r, "%s is empty", column_names[c]);
    if (!read_text(r, NAME, row->name) || !read_text(r, OP, row->op) ||
        !read_text(r, EXTRA, row->extra) || !read_text(r, NEIGHBOUR, row->neighbour) ||
        !read_numbers(r, BATCH_CPU, 1, 1, &row->batch_cpu))
        return false;
    if (find_row(r->list, row->name))
        return FAIL(r, "there is a row named \"%s\" already", row->name);
    workload *neighbour = find_row(r->list, row->neighbour);
    if (neighbour)
        neighbour->probes_cliff = row->probes_cliff = true;
    else if (*row->neighbour)
        return FAIL(r, "the neighbour \"%s\" is not a row above this one", row->neighbour);
    row->batch_gpu = row->batch_cpu;
    return read_numbers(r, BATCH_GPU, 1, 1, &row->batch_gpu) &&
           read_numbers(r, CHANNELS, 1, 1, &row->channels) &&
           read_numbers(r, OFFSET, 1, 0, &row->offset) && read_window(r, row);
}

static bool read_row(const table_row *row, void *context) {
    reader *r = context;
    r->line = row->line;
    if (!r->has_heading)
        return read_heading(r, row);
    for (column c = 0; c < COLUMNS; c++)
        r->cells[c] = "";
    for (int i = 0; i < MOST_CELLS; i++) {
        if (*row->cells[i] && r->columns[i] == COLUMNS)
            return FAIL(r, "\"%s\" is in column %d, which has no heading", row->cells[i], i + 1);
        if (*row->cells[i] && strcmp(row->cells[i], "-") != 0)
            r->cells[r->columns[i]] = row->cells[i];
    }
    workload read = {0};
    if (!read_workload(r, &read))
        return false;
    workload *rows = realloc(r->list->rows, (r->list->count + 1) * sizeof *rows);
    if (!rows)
        return FAIL(r, "out of memory");
    rows[r->list->count++] = read;
    r->list->rows = rows;
    return true;
}

bool parse_workloads(const void *bytes, size_t size, workload_list *list,
                     char error[WORKLOAD_ERROR_SIZE]) {
    *list = (workload_list){0};
    reader r = {.list = list, .error = error, .line = 1};
    if (read_table(bytes, size, read_row, &r, error) &&
        (list->count > 0 || FAIL(&r, "the table has no workloads")))
        return true;
    free(list->rows);
    *list = (workload_list){0};
    return false;
}
