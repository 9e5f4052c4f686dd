#include "results_file.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

FILE *open_results_file(const char *path) {
    FILE *file = fopen(path, "w");
    if (!file)
        die("cannot write %s: %s", path, strerror(errno));
    fputs("workload,pass,layout,dtype,ms,floor_ms,peer,peer_ms,indices,variant,forced,spread,"
          "gb_per_s,gflop_per_s,copy_ms,compile_ms,transfer_ms,op,batch,channels,size,window,"
          "stride,neighbour,peers\n",
          file);
    return file;
}

/* A user's text. An apostrophe keeps a spreadsheet from taking it for a formula. */
static void write_name(FILE *file, const char *name) {
    char text[WORKLOAD_TEXT_SIZE + 1];
    snprintf(text, sizeof text, "%s%s", *name && strchr("=+-@", *name) ? "'" : "", name);
    if (*text)
        csv_fwrite(file, text, strlen(text));
    fputc(',', file);
}

/* A figure that does not apply is left empty. */
static void write_optional(FILE *file, double figure) {
    if (figure > 0)
        fprintf(file, "%.6g", figure);
    fputc(',', file);
}

void write_result(FILE *file, const result *measured) {
    const workload *row = measured->row;
    int rank = row->window.rank;
    write_name(file, row->name);
    fprintf(file, "%s,%s,%s,%.6g,%.6g,%s,", measured->timed.name, layout_names[measured->layout],
            clpool_dtype_name(measured->dtype), measured->ms, measured->floor_ms,
            measured->peers->name);
    write_optional(file, measured->peers->ms);
    fprintf(file, "%s,%s,%s,%.3f,%.6g,",
            measured->uses_indices ? index_names[measured->call.indices] : "", measured->variant,
            measured->call.variant ? measured->call.variant : "", measured->spread,
            gigabytes_per_second(measured));
    write_optional(file, measured->timed.cost.flops / measured->ms / 1e6);
    fprintf(file, "%.6g,%.1f,%.6g,%s,%" PRId64 ",%" PRId64 ",%s,%s,%s,", measured->copy_ms,
            measured->compile_ms, measured->transfer_ms, row->op, measured->batch, row->channels,
            format_axes(row->size, rank).text, abbreviate_axes(kernel_of(row), rank).text,
            abbreviate_axes(row->window.stride, rank).text);
    write_name(file, row->neighbour);
    for (int i = 0; i < measured->peer_count; i++)
        fprintf(file, "%s%s=%.6g", i ? " " : "", measured->peers[i].name, measured->peers[i].ms);
    fputc('\n', file);
    fflush(file);
}

void close_results_file(FILE *file, const char *path) {
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        die("cannot write all of %s", path);
}
