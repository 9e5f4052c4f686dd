/* A table of workloads is refused with its line and a reason, or every row is in range. */
#include "bench/workloads.h"
#include "fuzz.h"

static bool is_count(int64_t number) {
    return number >= 1 && number <= INT32_MAX;
}

static void require_sound(const workload *row) {
    REQUIRE(*row->name && *row->op && !strpbrk(row->name, "\t\r\n\x1b"));
    REQUIRE(is_count(row->batch_cpu) && is_count(row->batch_gpu) && is_count(row->channels));
    int rank = row->window.rank;
    REQUIRE(rank >= 1 && rank <= CLPOOL_MAX_WINDOW_RANK && row->offset >= 0);
    int64_t size[CLPOOL_MAX_WINDOW_RANK];
    REQUIRE(parse_axes(format_axes(row->size, rank).text, rank, size) == rank);
    for (int i = 0; i < rank; i++)
        REQUIRE(is_count(row->size[i]) && size[i] == row->size[i] && row->window.pad_low[i] >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    workload_list list;
    char error[WORKLOAD_ERROR_SIZE] = "";
    if (parse_workloads(bytes, size, &list, error))
        REQUIRE(list.count > 0);
    else
        REQUIRE(list.count == 0 && strncmp(error, "line ", strlen("line ")) == 0);
    for (size_t i = 0; i < list.count; i++)
        require_sound(&list.rows[i]);
    free(list.rows);
    return 0;
}
