#include "session.h"

#include <stdlib.h>

/* The last launch of a call names it. */
static void note_variant(const clpool_profile *profile, void *variant) {
    snprintf(variant, VARIANT_NAME_SIZE, "%s", profile->variant);
}

void open_session(session *run, const options *chosen) {
    *run = (session){.chosen = chosen};
    must(clpool_runtime_create(&(clpool_options){.device = chosen->device}, &run->runtime));
    must(clpool_runtime_create(&(clpool_options){.queue = clpool_runtime_queue(run->runtime),
                                                 .on_profile = note_variant,
                                                 .profile_user_data = run->observed_variant},
                               &run->observer));
    run->on_cpu = clpool_runtime_device(run->runtime)->kind == CLPOOL_DEVICE_CPU;
    run->launches = run->on_cpu ? 1 : 10;
    run->yardsticks = open_probes(run->runtime);
    if (chosen->python && !is_listed(&chosen->peers, "none") &&
        chosen->peers.count > is_listed(&chosen->peers, "onednn"))
        run->peers = start_server(chosen->python, run->on_cpu);
}

void close_session(session *run) {
    stop_server(&run->peers);
    close_probes(&run->yardsticks);
    clpool_runtime_destroy(run->observer);
    clpool_runtime_destroy(run->runtime);
    free(run->results);
}

double gigabytes_per_second(const result *measured) {
    return (double)(measured->timed.bytes_read + measured->timed.bytes_written) / measured->ms /
           1e6;
}
