#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME,
    OP,
    BATCH_CPU,
    BATCH_GPU,
    CHANNELS,
    SIZE,
    KERNEL,
    STRIDE,
    PAD,
    EXTRA,
    COLUMNS
};

/* Reads "3", "3x2" or "-", and returns how many numbers there were. */
static int parse_numbers(const workload *row, const char *text, int64_t *numbers) {
    if (strcmp(text, "-") == 0)
        return 0;
    const char *at = text;
    for (int count = 1; count <= CLPOOL_MAX_WINDOW_RANK; count++) {
        char *end;
        numbers[count - 1] = strtoll(at, &end, 10);
        if (end == at || (*end && *end != 'x'))
            break;
        if (!*end)
            return count;
        at = end + 1;
    }
    die("workload %s: \"%s\" is not a size such as 3 or 3x2", row->name, text);
}

static int64_t parse_number(const workload *row, const char *text) {
    int64_t numbers[CLPOOL_MAX_WINDOW_RANK];
    if (parse_numbers(row, text, numbers) != 1)
        die("workload %s: \"%s\" is not one number", row->name, text);
    return numbers[0];
}

/* One number serves every axis. */
static void parse_per_axis(const workload *row, const char *text, int64_t *numbers) {
    int count = parse_numbers(row, text, numbers);
    if (count > 1 && count != row->window.rank)
        die("workload %s: \"%s\" does not have %d axes", row->name, text, row->window.rank);
    for (int i = 1; count == 1 && i < row->window.rank; i++)
        numbers[i] = numbers[0];
}

static void parse_row(char *line, workload *row) {
    const char *fields[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        fields[i] = line;
        line += strcspn(line, "\t");
        if (*line)
            *line++ = '\0';
    }
    snprintf(row->name, sizeof row->name, "%s", fields[NAME]);
    snprintf(row->op, sizeof row->op, "%s", fields[OP]);
    row->batch_cpu = parse_number(row, fields[BATCH_CPU]);
    row->batch_gpu = parse_number(row, fields[BATCH_GPU]);
    row->channels = parse_number(row, fields[CHANNELS]);
    clpool_window *window = &row->window;
    window->rank = parse_numbers(row, fields[SIZE], row->size);
    bool adaptive = strncmp(row->op, "adaptive_", strlen("adaptive_")) == 0;
    window->placement = adaptive ? CLPOOL_ADAPTIVE : CLPOOL_SLIDING;
    parse_per_axis(row, fields[KERNEL], adaptive ? window->adaptive_output : window->size);
    parse_per_axis(row, fields[STRIDE], window->stride);
    parse_per_axis(row, fields[PAD], window->pad_low);
    memcpy(window->pad_high, window->pad_low, sizeof window->pad_high);
    snprintf(row->extra, sizeof row->extra, "%s", fields[EXTRA]);
}

workload *parse_workloads(const char *text, size_t *count) {
    size_t lines = 1, length = strlen(text);
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    workload *rows = must_allocate(lines * sizeof *rows);
    char *copy = memcpy(must_allocate(length + 1), text, length), *rest;
    strtok_r(copy, "\n", &rest); /* the heading */
    *count = 0;
    for (char *line; (line = strtok_r(NULL, "\n", &rest));)
        parse_row(line, &rows[(*count)++]);
    free(copy);
    return rows;
}

clpool_tensor workload_input(const clpool_runtime *runtime, const workload *row, clpool_dtype dtype,
                             clpool_layout layout) {
    bool cpu = clpool_runtime_device(runtime)->kind == CLPOOL_DEVICE_CPU;
    int64_t shape[] = {cpu ? row->batch_cpu : row->batch_gpu, row->channels, row->size[0],
                       row->size[1], row->size[2]};
    return clpool_tensor_dense(NULL, dtype, layout, row->window.rank + 2, shape);
}
