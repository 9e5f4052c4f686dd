#include "scaling.h"

#include <stdlib.h>

enum {
    GROWTH = 10,
    MOST_SLOWDOWN = 11
};

void add_larger_batches(workload_list *list) {
    workload_list pairs = {0};
    for (size_t i = 0; i < list->count; i++) {
        workload larger = list->rows[i];
        snprintf(larger.name, sizeof larger.name, "%.120s-x%d", list->rows[i].name, GROWTH);
        larger.batch_cpu *= GROWTH;
        larger.batch_gpu *= GROWTH;
        larger.joins_previous = true;
        add_row(&pairs, list->rows[i]);
        add_row(&pairs, larger);
    }
    free(list->rows);
    *list = pairs;
}

void print_scaling_summary(const session *run) {
    printf("\nTime at %d times the batch, over that at the row's own; the target is %d at most\n",
           GROWTH, MOST_SLOWDOWN);
    for (const result *r = run->results; r < run->results + run->result_count; r++) {
        if (!r->is_headline || !r->row->joins_previous)
            continue;
        const result *base = find_twin(run, r, r->row - 1, r->dtype);
        double ratio = r->ms / base->ms;
        printf("%-22s %-8s %s %-8s %5.2f, %-6s (the copy's: %5.2f)\n", base->row->name,
               r->timed.name, layout_names[r->layout], dtype_names[r->dtype], ratio,
               ratio <= MOST_SLOWDOWN ? "met" : "missed", r->copy_ms / base->copy_ms);
    }
}
