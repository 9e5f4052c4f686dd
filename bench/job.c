#include "job.h"

extern const family conv_family;
extern const family pooling_family;
extern const family split_family;

static const family *const families[] = {
    &pooling_family,
    &split_family,
    &conv_family,
    NULL,
};

const family *family_of(const workload *row) {
    for (const family *const *each = families; *each; each++)
        if ((*each)->takes(row->op))
            return *each;
    die("workload %s: unknown op \"%s\"", row->name, row->op);
}

void must_suit(const workload *row, clpool_status status) {
    if (status != CLPOOL_OK)
        die("workload %s: %s", row->name, clpool_last_error());
}

clpool_tensor workload_input(const clpool_runtime *runtime, const workload *row, clpool_dtype dtype,
                             clpool_layout layout) {
    bool cpu = clpool_runtime_device(runtime)->kind == CLPOOL_DEVICE_CPU;
    int64_t shape[] = {cpu ? row->batch_cpu : row->batch_gpu, row->channels, row->size[0],
                       row->size[1], row->size[2]};
    return clpool_tensor_dense(NULL, dtype, layout, row->window.rank + 2, shape);
}

void add_row(workload_list *list, workload row) {
    list->rows = must_resize(list->rows, (list->count + 1) * sizeof row);
    list->rows[list->count++] = row;
}
