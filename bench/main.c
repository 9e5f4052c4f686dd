/* clpool-bench: verifies each workload, then times it beside a copy kernel and the peers. */
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "measure.h"
#include "results_file.h"
#include "rows.h"
#include "table.h"

static void time_rows(session *run, const workload_list *list, FILE *csv) {
    size_t reported = 0;
    for (size_t i = 0; i < list->count; i++)
        for (clpool_layout layout = 0; layout_names[layout]; layout++) {
            if (!(run->chosen->layouts >> layout & 1))
                continue;
            show_progress(list->rows[i].name, i, list->count);
            measure(run, &list->rows[i], layout);
            clear_progress();
            for (; reported < run->result_count; reported++) {
                print_result(&run->results[reported]);
                if (csv)
                    write_result(csv, &run->results[reported]);
            }
        }
    if (reported == 0)
        die("no pass of these workloads matches the options");
}

static void run_benchmark(const options *chosen, const workload_list *list) {
    session run;
    open_session(&run, chosen);
    FILE *csv = chosen->csv ? open_results_file(chosen->csv) : NULL;
    print_heading(&run);
    time_rows(&run, list, csv);
    if (csv)
        close_results_file(csv, chosen->csv);
    close_session(&run);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "checker") == 0)
        return bench_checker(argc - 1, argv + 1);
    options chosen = parse_options(argc, argv);
    workload_list list = choose_rows(&chosen);
    if (chosen.list)
        print_rows(&list);
    else
        run_benchmark(&chosen, &list);
    free(list.rows);
    return EXIT_SUCCESS;
}
