/* The cells of a table, as a text editor or a spreadsheet saves it. */
#ifndef BENCH_CELLS_H
#define BENCH_CELLS_H

#include "workloads.h"

enum {
    MOST_CELLS = 64
};

/* A row that is not empty. Its cells are UTF-8 without spaces around them, and "" past its end. */
typedef struct table_row {
    size_t line;
    const char *cells[MOST_CELLS];
} table_row;

/* Returns false to stop, having written the error. */
typedef bool row_reader(const table_row *row, void *context);

/* Returns UTF-8, for free(), or NULL. */
char *decode_table(const unsigned char *bytes, size_t size, char error[WORKLOAD_ERROR_SIZE]);

bool read_table(const char *text, char divider, row_reader *read_row, void *context,
                char error[WORKLOAD_ERROR_SIZE]);

/* Writes the error, and returns false. */
bool fail_at(size_t line, char error[WORKLOAD_ERROR_SIZE], const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
