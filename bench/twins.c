#include "twins.h"

#include <stdlib.h>
#include <string.h>

enum {
    GROWTH = 10
};

static const double most_slowdown[COMMANDS] = {[SCALING_COMMAND] = 11, [EPILOGUE_COMMAND] = 1.05};

static workload *add_twin(workload_list *list, const workload *row, const char *suffix) {
    add_row(list, *row);
    workload *twin = &list->rows[list->count - 1];
    snprintf(twin->name, sizeof twin->name, "%.110s%.16s", row->name, suffix);
    twin->joins_previous = true;
    return twin;
}

static void add_epilogue(workload_list *list, const workload *row, const char *suffix,
                         const char *epilogue) {
    workload *twin = add_twin(list, row, suffix);
    snprintf(twin->extra, sizeof twin->extra, "%.100s%s%.24s", row->extra, *row->extra ? "," : "",
             epilogue);
}

void add_twins(workload_list *list, command chosen) {
    workload_list all = {0};
    for (const workload *row = list->rows; row < list->rows + list->count; row++) {
        add_row(&all, *row);
        if (chosen == SCALING_COMMAND) {
            workload *larger = add_twin(&all, row, "-x10");
            larger->batch_cpu *= GROWTH;
            larger->batch_gpu *= GROWTH;
            continue;
        }
        const char *kind = kind_of(row);
        bool is_conv = strcmp(kind, "conv") == 0;
        if (!is_conv && strcmp(kind, "max") != 0 && strcmp(kind, "avg") != 0 &&
            strcmp(kind, "fractional") != 0)
            die("workload %s: %s takes no epilogue", row->name, row->op);
        add_epilogue(&all, row, "+relu", "then=relu");
        add_epilogue(&all, row, "+silu", "then=silu");
        if (is_conv)
            add_epilogue(&all, row, "+add+relu", "residual,then=relu");
    }
    free(list->rows);
    *list = all;
}

void print_twins_summary(const session *run) {
    double most = most_slowdown[run->chosen->command];
    printf("\nTime over that of the row as it was; the target is %g at most\n", most);
    for (const result *r = run->results; r < run->results + run->result_count; r++) {
        if (!r->is_headline || !r->row->joins_previous)
            continue;
        const workload *first = r->row;
        while (first->joins_previous)
            first--;
        const result *base = find_twin(run, r, first, r->dtype);
        double ratio = r->ms / base->ms;
        printf("%-26s %-8s %s %-8s %5.2f, %-6s (the copy's: %5.2f)\n", r->row->name, r->timed.name,
               layout_names[r->layout], clpool_dtype_name(r->dtype), ratio,
               ratio <= most ? "met" : "missed", r->copy_ms / base->copy_ms);
    }
}
