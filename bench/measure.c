/* Everything that runs one pass is in one race: each type, each attempt, the probes and the peers.
 */
#include "measure.h"

#include "race.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DTYPES = CLPOOL_BFLOAT16 + 1,
    MOST_ATTEMPTS = INDEX_MODES * (1 + MOST_NAMES),
    MOST_CONTENDERS = PROBE_COUNT + MOST_ATTEMPTS + 1 + MOST_SERVED
};

/* One type's part in the race. */
typedef struct team {
    session *run;
    const workload *row;
    int id; /* for the server of peers */
    setting how;
    job work;
    clpool_packed_weights packed;
    /* For the pass at hand. */
    result results[MOST_ATTEMPTS];
    int result_count;
    int64_t probed_bytes;
    char served[MOST_SERVED][PEER_NAME_SIZE];
    contender *probes, *ours, *peers, *end;
} team;

static double ms_per_call(const contender *self, double start) {
    must(clpool_finish(((const team *)self->context)->run->runtime));
    return (now_ms() - start) / self->calls;
}

static double run_probe(const contender *self) {
    const team *t = self->context;
    double start = now_ms();
    for (int i = 0; i < self->calls; i++)
        enqueue_probe(&t->run->yardsticks, (probe)self->number, t->probed_bytes);
    return ms_per_call(self, start);
}

static double run_ours(const contender *self) {
    const team *t = self->context;
    double start = now_ms();
    for (int i = 0; i < self->calls; i++)
        must(launch_attempt(&t->work, &t->results[self->number].call, t->run->runtime));
    return ms_per_call(self, start);
}

static double run_linked_peer(const contender *self) {
    double start = now_ms();
    for (int i = 0; i < self->calls; i++)
        run_onednn(((const team *)self->context)->work.peer.primitive);
    return (now_ms() - start) / self->calls;
}

static double run_served_peer(const contender *self) {
    const team *t = self->context;
    return run_served(&t->run->peers, t->id, t->served[self->number], self->calls);
}

static int64_t batch_of(const team *t) {
    return t->run->on_cpu ? t->row->batch_cpu : t->row->batch_gpu;
}

/* Verifies the attempt, and enters it unless it forces a variant that does not suit. */
static void try_attempt(team *t, attempt call) {
    session *run = t->run;
    clear_attempt(&t->work, &call);
    double start = now_ms();
    clpool_status status = launch_attempt(&t->work, &call, run->runtime);
    if (call.variant && status == CLPOOL_UNSUPPORTED)
        return;
    must_suit(t->row, status);
    must(clpool_finish(run->runtime));
    double first_ms = now_ms() - start;
    check_attempt(&t->work, &call);
    must(launch_attempt(&t->work, &call, run->observer));
    must(clpool_finish(run->observer));
    result *entered = &t->results[t->result_count];
    *entered = (result){.row = t->row,
                        .timed = t->work.passes[call.pass],
                        .call = call,
                        .layout = t->how.layout,
                        .dtype = t->how.dtype,
                        .uses_indices = t->work.uses_indices,
                        .is_headline = t->result_count == 0,
                        .batch = batch_of(t),
                        .compile_ms = first_ms};
    memcpy(entered->variant, run->observed_variant, sizeof entered->variant);
    t->result_count++;
}

/* No peer is given an epilogue. */
static bool is_fused(const team *t) {
    return t->work.layers->epilogue.activation || strstr(t->row->extra, "residual");
}

static void verify_attempts(team *t, int which) {
    const options *chosen = t->run->chosen;
    /* Peers do what training needs, which is more than pooling without indices. */
    bool has_peers =
        !is_fused(t) && (!t->work.uses_indices || t->how.index_modes != 1U << NO_INDICES);
    open_pass(&t->work, which, has_peers && t->run->on_cpu && wants_peer(chosen, "onednn"));
    t->work.packed = chosen->packed ? &t->packed : NULL;
    t->result_count = 0;
    for (index_mode mode = 0; mode < INDEX_MODES; mode++)
        for (int i = -1;
             t->work.passes[which].index_modes >> mode & 1 && i < chosen->variants.count; i++)
            try_attempt(t, (attempt){which, mode, i < 0 ? NULL : chosen->variants.items[i]});
}

static contender *enter_team(team *t, const pass *timed, contender *next) {
    session *run = t->run;
    int rounds = run->chosen->rounds;
    /* Half is read and half written, which gives a copy the row's footprint. */
    t->probed_bytes =
        size_probes(&run->yardsticks, (timed->cost.bytes_read + timed->cost.bytes_written) / 2);
    t->probes = next;
    for (int i = 0; i < PROBE_COUNT; i++)
        *next++ =
            (contender){run_probe, t, i, .rounds = i < PLAIN_READ ? rounds : (rounds + 2) / 3};
    t->ours = next;
    for (int i = 0; i < t->result_count; i++)
        *next++ = (contender){run_ours, t, i, .rounds = rounds};
    t->peers = next;
    if (t->work.peer.primitive)
        *next++ = (contender){run_linked_peer, t, .spinner = getpid(), .rounds = rounds};
    int served =
        !run->peers.process || is_fused(t)
            ? 0
            : open_served(&run->peers, t->id, t->row, batch_of(t), &t->how, timed->name, t->served);
    for (int i = 0; i < served; i++)
        if (wants_peer(run->chosen, t->served[i]))
            *next++ =
                (contender){run_served_peer, t, i, .spinner = run->peers.process, .rounds = rounds};
    return t->end = next;
}

static int fastest_first(const void *a, const void *b) {
    double x = ((const peer_time *)a)->ms, y = ((const peer_time *)b)->ms;
    return (x > y) - (x < y);
}

static void note_peers(const team *t, result *measured) {
    for (const contender *peer = t->peers; peer < t->end; peer++) {
        peer_time *noted = &measured->peers[measured->peer_count++];
        snprintf(noted->name, sizeof noted->name, "%s",
                 peer->run == run_linked_peer ? "onednn" : t->served[peer->number]);
        noted->ms = peer->ms;
    }
    qsort(measured->peers, (size_t)measured->peer_count, sizeof(peer_time), fastest_first);
}

static void record_results(const team *t, const pass *timed) {
    session *run = t->run;
    double read = (double)timed->cost.bytes_read / (double)t->probed_bytes;
    double written = (double)timed->cost.bytes_written / (double)t->probed_bytes;
    const contender *p = t->probes;
    transfer_times transfer = time_transfers(&run->yardsticks, t->probed_bytes);
    run->results =
        must_resize(run->results, (run->result_count + (size_t)t->result_count) * sizeof(result));
    for (int i = 0; i < t->result_count; i++) {
        result *measured = &run->results[run->result_count++];
        *measured = t->results[i];
        measured->ms = t->ours[i].ms;
        measured->spread = t->ours[i].spread;
        measured->compile_ms = fmax(0, measured->compile_ms - measured->ms);
        measured->transfer_ms = transfer.upload_ms * read + transfer.download_ms * written;
        measured->copy_ms = fmin(p[PLAIN_COPY].ms, p[STREAMING_COPY].ms) * (read + written) / 2;
        measured->floor_ms =
            p[PLAIN_READ].ms * read + fmin(p[PLAIN_WRITE].ms, p[STREAMING_WRITE].ms) * written;
        if (!measured->uses_indices || measured->call.indices != NO_INDICES)
            note_peers(t, measured);
    }
}

static void measure_pass(session *run, team *teams, int count, int which) {
    contender *contenders = must_allocate((size_t)count * MOST_CONTENDERS * sizeof *contenders);
    contender *next = contenders;
    for (team *t = teams; t < teams + count; t++) {
        verify_attempts(t, which);
        next = enter_team(t, &t->work.passes[which], next);
    }
    wait_for_idle_threads(getpid());
    if (run->peers.process)
        wait_for_idle_threads(run->peers.process);
    race(contenders, (int)(next - contenders), run->chosen->budget_ms, run->chosen->best);
    for (team *t = teams; t < teams + count; t++) {
        record_results(t, &t->work.passes[which]);
        close_pass(&t->work);
        if (run->peers.process && !is_fused(t))
            close_served(&run->peers, t->id);
    }
    free(contenders);
}

void measure(session *run, const workload *rows, int row_count, clpool_layout layout) {
    const options *chosen = run->chosen;
    team *teams = must_allocate((size_t)row_count * DTYPES * sizeof *teams);
    int count = 0;
    for (const workload *row = rows; row < rows + row_count; row++)
        for (clpool_dtype dtype = 0; dtype_names[dtype]; dtype++) {
            if (!(chosen->dtypes >> dtype & 1))
                continue;
            team *t = &teams[count++];
            *t = (team){run, row, count, .how = {layout, dtype, chosen->index_modes}};
            describe_job(&t->work, run->runtime, row, &t->how);
            /* A quantised layer has a type of its own. */
            if ((t->how.dtype = t->work.layers->row.dtype) != dtype)
                break;
        }
    const pass *passes = teams->work.passes;
    for (int which = 0; passes[which].name; which++)
        if (passes[which].index_modes &&
            (chosen->passes.count == 0 || is_listed(&chosen->passes, passes[which].name)))
            measure_pass(run, teams, count, which);
    free(teams);
}
