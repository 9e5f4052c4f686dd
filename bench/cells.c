#include "cells.h"

#include <csv.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROWTH = 3 /* bytes of UTF-8 for one of another encoding */
};

typedef struct table {
    row_reader *read_row;
    void *context;
    char *error;
    bool failed;
    size_t line;
    char *cells[MOST_CELLS]; /* of the row so far; NULL where it is empty */
    size_t cell_count;
} table;

bool fail_at(size_t line, char error[WORKLOAD_ERROR_SIZE], const char *format, ...) {
    int length = snprintf(error, WORKLOAD_ERROR_SIZE, "line %zu: ", line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error + length, (size_t)(WORKLOAD_ERROR_SIZE - length), format, arguments);
    va_end(arguments);
    return false;
}

/* With its ending, which may be any system's. */
static size_t line_length(const char *text) {
    size_t length = strcspn(text, "\r\n");
    length += text[length] == '\r';
    return length + (text[length] == '\n');
}

static size_t last_line_of(const char *text) {
    size_t line = 1;
    for (; *text; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

/* Converts as much as it can to UTF-8. Returns whether that was all. */
static bool convert(const char *encoding, const unsigned char *bytes, size_t size, char *text) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    size_t room = MOST_GROWTH * size;
    char *from = (char *)bytes, *to = text;
    bool whole = size == 0 || iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *to = '\0';
    return whole && strlen(text) == (size_t)(to - text);
}

/* UTF-16 starts with its byte order mark. Excel's plain "CSV"
 * is in a code page, and a wrong guess at which one garbles only names. */
char *decode_table(const unsigned char *bytes, size_t size, char error[WORKLOAD_ERROR_SIZE]) {
    bool wide = size >= 2 && bytes[0] >= 0xfe && bytes[0] + bytes[1] == 0xfe + 0xff;
    char *text = calloc(MOST_GROWTH * size + 1, 1);
    if (!text)
        fail_at(1, error, "out of memory");
    else if (wide ? convert("UTF-16", bytes, size, text)
                  : convert("UTF-8", bytes, size, text) || convert("CP1252", bytes, size, text))
        return text;
    else
        fail_at(last_line_of(text), error,
                "this is not text in UTF-8 or UTF-16; save the table as \"CSV UTF-8\"");
    free(text);
    return NULL;
}

static void add_cell(void *text, size_t length, void *context) {
    table *t = context;
    size_t column = t->cell_count++;
    const char *start = text;
    /* Spreadsheets keep spaces, inside quotes. */
    for (; length > 0 && *start == ' '; length--)
        start++;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    if (length == 0 || t->failed)
        return;
    if (column >= MOST_CELLS)
        t->failed = !fail_at(t->line, t->error, "there are more than %d columns", MOST_CELLS);
    else if (!(t->cells[column] = strndup(start, length)))
        t->failed = !fail_at(t->line, t->error, "out of memory");
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    table *t = context;
    table_row row = {.line = t->line};
    bool empty = true;
    for (size_t i = 0; i < MOST_CELLS; i++) {
        row.cells[i] = t->cells[i] ? t->cells[i] : "";
        empty &= !t->cells[i];
    }
    if (!empty && !t->failed)
        t->failed = !t->read_row(&row, t->context);
    for (size_t i = 0; i < MOST_CELLS; i++) {
        free(t->cells[i]);
        t->cells[i] = NULL;
    }
    t->cell_count = 0;
}

/* The default would take tabs too. */
static int is_space(unsigned char character) {
    return character == ' ';
}

static void split_text(const char *text, char divider, table *t) {
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_space_func(&parser, is_space);
    csv_set_delim(&parser, (unsigned char)divider);
    /* One line at a time, so that a row knows the line that it starts on. */
    bool leading = true;
    for (size_t line = 1, length; *text && !t->failed; text += length, line++) {
        length = line_length(text);
        /* A quotation mark in an opening comment starts no cell. */
        leading &= strncmp(text, "# ", 2) == 0;
        if (leading && memchr(text, '"', length))
            continue;
        if (t->cell_count == 0 && !parser.quoted)
            t->line = line;
        if (csv_parse(&parser, text, length, add_cell, end_row, t) != length)
            t->failed = !fail_at(line, t->error, "%s", csv_strerror(csv_error(&parser)));
    }
    /* Only now, as a quotation mark inside a plain cell is ordinary text. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, add_cell, end_row, t) != 0 && !t->failed)
        t->failed = !fail_at(t->line, t->error, "a quotation mark is never closed");
    end_row(0, t);
    csv_free(&parser);
}

bool read_table(const char *text, char divider, row_reader *read_row, void *context,
                char error[WORKLOAD_ERROR_SIZE]) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    table t = {.read_row = read_row, .context = context};
    t.error = error;
    size_t mark = strlen(byte_order_mark);
    split_text(text + (strncmp(text, byte_order_mark, mark) == 0 ? mark : 0), divider, &t);
    return !t.failed;
}
