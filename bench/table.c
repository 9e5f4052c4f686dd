#include "table.h"

#include <inttypes.h>
#include <unistd.h>

void print_setup(const session *run) {
    const clpool_device *device = clpool_runtime_device(run->runtime);
    printf("%s, %d compute units, %s %s\n", device->name, device->compute_units, device->platform,
           device->driver_version);
    if (run->chosen->tuning) {
        clpool_tuning_file file;
        must(clpool_tuning_info(run->runtime, &file));
        if (file.entries == 0)
            die("%s is missing, or has no winners for this device", run->chosen->tuning);
        printf("tuning: %" PRId64 " winners from %s\n", file.entries, file.path);
    }
    if (run->on_cpu && wants_peer(run->chosen, "onednn") && onednn_version())
        printf("peer: oneDNN %s\n", onednn_version());
    if (run->peers.process)
        printf("peer: %s\n", run->peers.versions);
}

void print_heading(void) {
    printf("%-23s %-8s %-6s %-8s %-7s %-16s %8s %6s %7s %6s %7s %7s %8s  %s\n", "workload", "pass",
           "layout", "dtype", "indices", "variant", "ms", "spread", "floor", "GB/s", "of copy",
           "compile", "transfer", "against peers");
}

void print_result(const result *measured, bool with_window) {
    clear_progress();
    char name[2 * WORKLOAD_TEXT_SIZE];
    snprintf(name, sizeof name, "%s %s", measured->row->name,
             abbreviate_axes(kernel_of(measured->row), measured->row->window.rank).text);
    char variant[VARIANT_NAME_SIZE + 1];
    snprintf(variant, sizeof variant, "%s%s", measured->call.variant ? "=" : "", measured->variant);
    printf("%-23s %-8s %-6s %-8s %-7s %-16s %8.3f %5.0f%% %7.3f ",
           with_window ? name : measured->row->name, measured->timed.name,
           layout_names[measured->layout], clpool_dtype_name(measured->dtype),
           measured->uses_indices ? index_names[measured->call.indices] : "-", variant,
           measured->ms, 100 * measured->spread, measured->floor_ms);
    if (measured->timed.cost.flops > 0)
        printf("%6.1f GFLOP/s", measured->timed.cost.flops / measured->ms / 1e6);
    else
        printf("%6.1f %6.0f%%", gigabytes_per_second(measured),
               100 * measured->copy_ms / measured->ms);
    printf(" %7.0f %8.1f", measured->compile_ms, measured->transfer_ms);
    for (int i = 0; i < measured->peer_count; i++)
        printf("  %.2fx %s", measured->peers[i].ms / measured->ms, measured->peers[i].name);
    putchar('\n');
}

void show_progress(const char *task, size_t done, size_t total) {
    fflush(stdout);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[K[%zu/%zu] %.60s\r", done + 1, total, task);
}

void clear_progress(void) {
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
}
