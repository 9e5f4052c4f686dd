/* clpool-bench: verifies each workload, then times it beside a copy kernel and the peers. */
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "measure.h"
#include "overhead.h"
#include "results_file.h"
#include "rows.h"
#include "summary.h"
#include "sweep.h"
#include "table.h"
#include "twins.h"

static void time_group(session *run, const workload_list *list, size_t first, size_t count,
                       FILE *csv) {
    for (clpool_layout layout = 0; layout_names[layout]; layout++) {
        if (!(run->chosen->layouts >> layout & 1))
            continue;
        size_t reported = run->result_count;
        show_progress(list->rows[first].name, first, list->count);
        measure(run, &list->rows[first], (int)count, layout);
        for (; reported < run->result_count; reported++) {
            print_result(&run->results[reported], run->chosen->command == SWEEP_COMMAND);
            if (csv)
                write_result(csv, &run->results[reported]);
        }
    }
}

static void time_rows(session *run, const workload_list *list) {
    const options *chosen = run->chosen;
    FILE *csv = chosen->csv ? open_results_file(chosen->csv) : NULL;
    print_heading();
    for (size_t i = 0, count; i < list->count; i += count) {
        for (count = 1; i + count < list->count && list->rows[i + count].joins_previous;)
            count++;
        time_group(run, list, i, count, csv);
    }
    clear_progress();
    if (csv)
        close_results_file(csv, chosen->csv);
    if (run->result_count == 0)
        die("no pass of these workloads matches the options");
    if (chosen->command == SWEEP_COMMAND)
        print_sweep_summary(run);
    else if (has_twins(chosen->command))
        print_twins_summary(run);
    else
        print_summary(run);
}

static void run_benchmark(const options *chosen, const workload_list *list) {
    session run;
    open_session(&run, chosen);
    print_setup(&run);
    if (chosen->command == OVERHEAD_COMMAND)
        time_overhead(&run);
    else
        time_rows(&run, list);
    close_session(&run);
    if (chosen->plots)
        draw_plots(chosen->python ? chosen->python : "python3", chosen->csv, chosen->plots);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "checker") == 0)
        return bench_checker(argc - 1, argv + 1);
    options chosen = parse_options(argc, argv);
    workload_list list =
        chosen.command == SWEEP_COMMAND ? sweep_rows(&chosen) : table_rows(&chosen);
    if (has_twins(chosen.command))
        add_twins(&list, chosen.command);
    if (chosen.list)
        print_rows(&list);
    else
        run_benchmark(&chosen, &list);
    free(list.rows);
    return EXIT_SUCCESS;
}
