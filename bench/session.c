#include "session.h"

#include <stdlib.h>

/* The last launch of a call names it. */
static void note_variant(const clpool_profile *profile, void *variant) {
    snprintf(variant, VARIANT_NAME_SIZE, "%s", profile->variant);
}

void open_session(session *run, const options *chosen) {
    *run = (session){.chosen = chosen};
    clpool_options settings = {
        .device = chosen->device, .no_tuning_file = !chosen->tuning, .tuning_file = chosen->tuning};
    must(clpool_runtime_create(&settings, &run->runtime));
    settings.device = NULL;
    settings.queue = clpool_runtime_queue(run->runtime);
    settings.on_profile = note_variant;
    settings.profile_user_data = run->observed_variant;
    must(clpool_runtime_create(&settings, &run->observer));
    run->on_cpu = clpool_runtime_device(run->runtime)->kind == CLPOOL_DEVICE_CPU;
    run->yardsticks = open_probes(run->runtime);
    if (chosen->python && !is_listed(&chosen->peers, "none") &&
        chosen->peers.count > is_listed(&chosen->peers, "onednn"))
        run->peers = start_server(chosen->python, clpool_runtime_device(run->runtime));
}

void close_session(session *run) {
    stop_server(&run->peers);
    close_probes(&run->yardsticks);
    clpool_runtime_destroy(run->observer);
    clpool_runtime_destroy(run->runtime);
    free(run->results);
}

double gigabytes_per_second(const result *measured) {
    return (double)(measured->timed.cost.bytes_read + measured->timed.cost.bytes_written) /
           measured->ms / 1e6;
}

const result *find_twin(const session *run, const result *model, const workload *row,
                        clpool_dtype dtype) {
    for (const result *r = run->results; r < run->results + run->result_count; r++)
        if (r->is_headline && r->row == row && r->dtype == dtype && r->layout == model->layout &&
            r->call.pass == model->call.pass)
            return r;
    return NULL;
}
