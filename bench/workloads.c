#include "workloads.h"

#include "cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    COLUMNS, /* stands for one with no heading */
    IGNORED
} column;

static const char *const column_names[COLUMNS] = {"name", "op",        "batch_cpu", "channels",
                                                  "size", "batch_gpu", "kernel",    "stride",
                                                  "pad",  "extra",     "offset",    "neighbour"};

/* Whoever heads a column with one of these means it to count, but only `extra` is read. */
static const char *const settings[] = {
    "ceil",    "ceil_mode", "exclude_pad", "count_include_pad", "out",   "out_channels",
    "groups",  "dilation",  "residual",    "percent",           "ratio", "side",
    "aligned", "nearest",   "axes",        "reflect",           "then",  "activation",
    NULL};

typedef struct reader {
    workload_list *list;
    char *error;
    char divider;
    bool takes_comment_as_heading; /* as numpy.savetxt() writes it */
    bool has_heading;
    int most_named;             /* columns, by any row that was not the heading */
    column columns[MOST_CELLS]; /* what each position holds */
    size_t line;
    const char *cells[COLUMNS]; /* of the row at hand */
} reader;

#define FAIL(r, ...) fail_at((r)->line, (r)->error, __VA_ARGS__)

/* What does not fit is dropped. */
static void note(const reader *r, size_t line, const char *subject, const char *remark) {
    char *notes = r->list->notes;
    size_t length = strlen(notes);
    snprintf(notes + length, WORKLOAD_NOTES_SIZE - length, "line %zu: \"%s\" %s\n", line, subject,
             remark);
}

int parse_axes(const char *text, int most, int64_t *numbers) {
    for (int count = 1; count <= most && isdigit((unsigned char)*text); count++) {
        /* A copy, since strtod() would take 0x1 for hexadecimal. */
        char digits[64] = "", *end;
        size_t length = strspn(text, "0123456789.eE+-");
        memcpy(digits, text, length < sizeof digits ? length : 0);
        double number = strtod(digits, &end);
        if ((size_t)(end - digits) != length || number > INT32_MAX || number != (int32_t)number)
            break;
        numbers[count - 1] = (int64_t)number;
        text += length;
        if (!*text)
            return count;
        if (tolower((unsigned char)*text++) != 'x')
            break;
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

typedef struct word {
    char text[WORKLOAD_TEXT_SIZE];
} word;

/* "Batch (CPU)" and "batch_cpu" are both "batchcpu". */
static word letters_of(const char *text) {
    word made = {""};
    for (size_t length = 0; *text && length < sizeof made.text - 1; text++)
        if (isalnum((unsigned char)*text))
            made.text[length++] = (char)tolower((unsigned char)*text);
    return made;
}

static bool same_letters(const char *one, const char *other) {
    return strcmp(letters_of(one).text, letters_of(other).text) == 0;
}

/* Whether so many letters added, dropped, changed or swapped make `text` start with `start`. */
static bool nearly_starts(const char *text, const char *start, int slips) {
    for (; *start && *start == *text; start++)
        text++;
    if (!*start || slips-- == 0)
        return !*start;
    return nearly_starts(text, start + 1, slips) ||
           (*text &&
            (nearly_starts(text + 1, start, slips) || nearly_starts(text + 1, start + 1, slips) ||
             (text[0] == start[1] && text[1] == start[0] &&
              nearly_starts(text + 2, start + 2, slips))));
}

/* As "kernal", "padding", "k", "pool_stride" and "gpu_batch" do. */
static bool resembles(const char *heading, column c) {
    word given = letters_of(heading), known = letters_of(column_names[c]);
    size_t length = strlen(given.text), known_length = strlen(known.text);
    int slips = known_length > strlen("extra") ? 2 : 1;
    if (c == BATCH_GPU &&
        (nearly_starts(given.text, "batch", 1) || nearly_starts(given.text, "gpubatch", 1) ||
         same_letters(heading, "gpu")))
        return true;
    return strstr(given.text, known.text) || (length && nearly_starts(known.text, given.text, 0)) ||
           (length <= known_length + 1 && nearly_starts(given.text, known.text, slips));
}

/* A column is ignored only if it does not look like one that would change the workloads. */
static bool pass_over(const reader *r, const char *heading, const int found[COLUMNS]) {
    for (column c = SIZE + 1; c < COLUMNS; c++)
        if (!found[c] && resembles(heading, c))
            return FAIL(r,
                        "the heading has an unknown column \"%s\"; call it \"%s\", or something "
                        "unlike that to have it ignored",
                        heading, column_names[c]);
    for (const char *const *setting = settings; *setting; setting++)
        if (same_letters(heading, *setting))
            return FAIL(r,
                        "the heading has an unknown column \"%s\"; such a setting goes in the "
                        "column \"extra\", as in ceil or out=64,groups=4",
                        heading);
    note(r, r->line, heading, "is not a known column, and is ignored");
    return true;
}

/* The heading is the first row that names every column a table must have. Until it comes, the error
 * tells what the likeliest row lacks. */
static bool read_heading(reader *r, const table_row *row) {
    int found[COLUMNS] = {0}, named = 0;
    if (strncmp(row->cells[0], "# ", 2) == 0 && !r->takes_comment_as_heading)
        return true;
    for (int i = 0; i < MOST_CELLS; i++) {
        column c = *row->cells[i] ? 0 : COLUMNS;
        while (c < COLUMNS && !same_letters(column_names[c], row->cells[i]))
            c++;
        if (c < COLUMNS)
            named += !found[c]++;
        /* pandas gives its index no heading. */
        r->columns[i] = c == COLUMNS && (*row->cells[i] || i == 0) ? IGNORED : c;
    }
    for (column c = 0; c <= SIZE; c++) {
        if (found[c])
            continue;
        if (named > r->most_named) {
            r->most_named = named;
            FAIL(r, "the heading has no column \"%s\"", column_names[c]);
        }
        if (*row->cells[0] != '#')
            note(r, r->line, row->cells[0], "is above the heading, so the line is ignored");
        return true;
    }
    r->has_heading = true;
    for (int i = 0; i < MOST_CELLS; i++) {
        column c = r->columns[i];
        if (c < COLUMNS && found[c] > 1)
            return FAIL(r, "the heading has the column \"%s\" twice", column_names[c]);
        if (c == IGNORED && *row->cells[i] && !pass_over(r, row->cells[i], found))
            return false;
    }
    return true;
}

/* An op and an extra are keywords, so their case, and a space after a comma, mean nothing. */
static bool read_text(const reader *r, column c, char text[WORKLOAD_TEXT_SIZE]) {
    if (strlen(r->cells[c]) >= WORKLOAD_TEXT_SIZE)
        return FAIL(r, "%s is longer than %d bytes", column_names[c], WORKLOAD_TEXT_SIZE - 1);
    bool keywords = c == OP || c == EXTRA;
    for (const char *at = r->cells[c]; *at; at++) {
        if (iscntrl((unsigned char)*at) || (c == EXTRA && *at == ' '))
            return FAIL(r, "%s holds a %s", column_names[c],
                        *at == ' ' ? "space" : "line break, tab or control character");
        *text++ = (char)(keywords ? tolower((unsigned char)*at) : *at);
        at += keywords && *at == ',' ? strspn(at + 1, " ") : 0;
    }
    *text = '\0';
    return true;
}

/* Gives the cell a point for its decimal mark, and no mark between thousands. Only a table divided
 * by commas shows which is which. In a column of axes, a comma may also divide two numbers. */
static bool settle_mark(const reader *r, column c, word *number) {
    const char *cell = r->cells[c];
    snprintf(number->text, sizeof number->text, "%s",
             strlen(cell) < sizeof number->text ? cell : "");
    size_t whole = strspn(number->text, "0123456789");
    char *mark = number->text + whole;
    if (*mark != ',' && (*mark != '.' || r->divider == ','))
        return true;
    bool has_axes = c == SIZE || c == KERNEL || c == STRIDE || c == PAD;
    bool may_group = whole <= 3 && strspn(mark + 1, "0123456789") == 3 && !strpbrk(mark, "eE");
    if (strspn(cell, "0") == whole || !(may_group || (c == PAD && strcmp(mark, ",0") == 0)))
        *mark = '.';
    else if (r->divider == ',' && !has_axes)
        memmove(mark, mark + 1, strlen(mark));
    else
        return FAIL(
            r,
            "%s is \"%s\", which can be read in two ways; write whole numbers with digits alone%s",
            column_names[c], cell, has_axes ? ", and x between axes" : "");
    return true;
}

/* One number serves every axis. An empty cell leaves them as they are. */
static bool read_numbers(const reader *r, column c, int rank, int64_t lowest, int64_t *numbers) {
    word number;
    if (!*r->cells[c])
        return true;
    if (!settle_mark(r, c, &number))
        return false;
    int count = parse_axes(number.text, rank, numbers);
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
    word size;
    if (!settle_mark(r, SIZE, &size))
        return false;
    window->rank = parse_axes(size.text, CLPOOL_MAX_WINDOW_RANK, row->size);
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
    for (int i = 0; i < MOST_CELLS; i++)
        if (r->columns[i] < COLUMNS && strcmp(row->cells[i], "-") != 0)
            r->cells[r->columns[i]] = row->cells[i];
    /* A name may start with # too, as in "#1". */
    if (*row->cells[0] == '#') {
        bool has_numbers = isdigit((unsigned char)*r->cells[BATCH_CPU]) &&
                           isdigit((unsigned char)*r->cells[CHANNELS]);
        if (!has_numbers || r->columns[0] == OP)
            return true;
        if (r->columns[0] == NAME)
            note(r, r->line, row->cells[0],
                 "is read as a workload, not a comment; --skip '#' leaves it out");
    }
    for (int i = 0; i < MOST_CELLS; i++)
        if (*row->cells[i] && r->columns[i] == COLUMNS)
            return FAIL(r, "\"%s\" is in column %d, which has no heading", row->cells[i], i + 1);
    bool only_remarks = true;
    for (int i = 0; i < MOST_CELLS; i++)
        only_remarks &= r->columns[i] >= COLUMNS || !*row->cells[i];
    if (only_remarks)
        return true;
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
    reader r = {.list = list, .error = error, .line = 1};
    FAIL(&r, "the table has no workloads, or no heading such as --list prints");
    char *text = decode_table(bytes, size, error);
    bool read = false;
    *list = (workload_list){0};
    for (int attempt = 0; text && attempt < 6 && !r.has_heading; attempt++) {
        *list = (workload_list){0};
        r.divider = "\t,;"[attempt % 3];
        r.takes_comment_as_heading = attempt >= 3;
        read = read_table(text, r.divider, read_row, &r, error) && r.has_heading;
    }
    free(text);
    if (read && (list->count > 0 || FAIL(&r, "the table has no workloads")))
        return true;
    free(list->rows);
    *list = (workload_list){0};
    return false;
}
