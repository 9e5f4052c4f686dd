#include "rows.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_TABLE = 1 << 24
};

workload_list must_parse(const char *name, const void *bytes, size_t size) {
    workload_list list;
    char error[WORKLOAD_ERROR_SIZE];
    if (!parse_workloads(bytes, size, &list, error))
        die("%s, %s", name, error);
    for (const char *note = strtok(list.notes, "\n"); note; note = strtok(NULL, "\n"))
        fprintf(stderr, "note: %s, %s\n", name, note);
    return list;
}

static workload_list read_rows(const char *path) {
    FILE *file = fopen(path, "rb");
    static char bytes[LARGEST_TABLE];
    size_t size = file ? fread(bytes, 1, LARGEST_TABLE, file) : 0;
    if (!file || ferror(file))
        die("cannot read %s: %s", path, strerror(errno));
    if (size == LARGEST_TABLE)
        die("%s is too large for a table of workloads", path);
    fclose(file);
    return must_parse(path, bytes, size);
}

static bool matches(const char *name, const names *filter) {
    for (int i = 0; i < filter->count; i++)
        if (strstr(name, filter->items[i]))
            return true;
    return false;
}

workload_list table_rows(const options *chosen) {
    workload_list list = chosen->workloads ? read_rows(chosen->workloads) : case_rows();
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        kind_of(&list.rows[i]); /* an unknown op should not wait for its turn to be reported */
        const char *name = list.rows[i].name;
        if ((chosen->filter.count == 0 || matches(name, &chosen->filter)) &&
            !matches(name, &chosen->skip))
            list.rows[kept++] = list.rows[i];
    }
    if (kept == 0)
        die("no workload matches --filter and --skip");
    list.count = kept;
    return list;
}

static void print_text(const char *text, char end) {
    if (strchr(text, '"'))
        csv_fwrite(stdout, text, strlen(text));
    else
        fputs(text, stdout);
    putchar(end);
}

void print_rows(const workload_list *list) {
    puts("name\top\tbatch_cpu\tbatch_gpu\tchannels\tsize\tkernel\tstride\tpad\textra\toffset\t"
         "neighbour");
    for (const workload *row = list->rows; row < list->rows + list->count; row++) {
        int rank = row->window.rank;
        print_text(row->name, '\t');
        printf("%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%" PRId64 "\t",
               row->op, row->batch_cpu, row->batch_gpu, row->channels,
               format_axes(row->size, rank).text, abbreviate_axes(kernel_of(row), rank).text,
               abbreviate_axes(row->window.stride, rank).text,
               abbreviate_axes(row->window.pad_low, rank).text, row->extra, row->offset);
        print_text(row->neighbour, '\n');
    }
}
