/* Tables of workloads. Nothing here needs a device or ends the program. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <clpool/window.h>

enum {
    WORKLOAD_TEXT_SIZE = 128,
    WORKLOAD_ERROR_SIZE = 400,
    WORKLOAD_NOTES_SIZE = 2000
};

typedef struct workload {
    char name[WORKLOAD_TEXT_SIZE], op[WORKLOAD_TEXT_SIZE];
    char extra[WORKLOAD_TEXT_SIZE];     /* for the family to read */
    char neighbour[WORKLOAD_TEXT_SIZE]; /* the tidy row that it should keep up with, or "" */
    int64_t batch_cpu, batch_gpu, channels;
    int64_t offset; /* every tensor starts this many elements into its buffer */
    int64_t size[CLPOOL_MAX_WINDOW_RANK];
    clpool_window window; /* only its geometry, with the stride filled in */
    bool probes_cliff;    /* it has a neighbour, or is one */
    bool joins_previous;  /* the two are timed in one race. A table's rows never are */
} workload;

typedef struct workload_list {
    workload *rows; /* for free() */
    size_t count;
    char notes[WORKLOAD_NOTES_SIZE]; /* lines on what was passed over, or may not be as meant */
} workload_list;

/* Reads a table as a text editor or a spreadsheet saves it: cells divided by tabs, commas or
 * semicolons, in UTF-8 or UTF-16. On failure the list is empty, and `error` has the line and cause.
 */
bool parse_workloads(const void *bytes, size_t size, workload_list *list,
                     char error[WORKLOAD_ERROR_SIZE]);

/* Reads up to `most` numbers, as in "3x2", "2.0" or "2E+00". Returns how many, or 0 for anything
 * else. */
int parse_axes(const char *text, int most, int64_t *numbers);

typedef struct axes_text {
    char text[80];
} axes_text;

/* The first gives "3x3". The second gives "3" for that, and nothing for zeros. */
axes_text format_axes(const int64_t *numbers, int rank);
axes_text abbreviate_axes(const int64_t *numbers, int rank);

/* The column "kernel": the window's size, or an adaptive window's output. */
const int64_t *kernel_of(const workload *row);

#endif
