#include "job.h"

#include <stdio.h>
#include <string.h>

#define ADAPTIVE "adaptive_"

void must_suit(const workload *row, clpool_status status) {
    if (status != CLPOOL_OK)
        die("workload %s: %s", row->name, clpool_last_error());
}

static void must_pass(const job *work, bool passed, const char *cause) {
    if (!passed)
        die("workload %s: %s", work->row->name, cause);
}

void add_row(workload_list *list, workload row) {
    list->rows = must_resize(list->rows, (list->count + 1) * sizeof row);
    list->rows[list->count++] = row;
}

workload_list case_rows(void) {
    workload_list list = {0};
    const layer_case *given;
    for (size_t i = 0; (given = case_at(FOR_BENCHMARK, i)); i++) {
        workload row = {.batch_cpu = given->shape[0],
                        .batch_gpu = given->gpu_batch ? given->gpu_batch : given->shape[0],
                        .channels = given->shape[1],
                        .offset = given->offset,
                        .window = given->window,
                        .probes_cliff = given->neighbour != NULL};
        for (row.window.rank = 0; given->shape[2 + row.window.rank]; row.window.rank++)
            row.size[row.window.rank] = given->shape[2 + row.window.rank];
        snprintf(row.name, sizeof row.name, "%s", given->name);
        snprintf(row.op, sizeof row.op, "%s%s",
                 row.window.placement == CLPOOL_ADAPTIVE ? ADAPTIVE : "", given->kind);
        snprintf(row.extra, sizeof row.extra, "%s", given->extra ? given->extra : "");
        snprintf(row.neighbour, sizeof row.neighbour, "%s",
                 row.probes_cliff ? given->neighbour : "");
        for (size_t j = 0; j < list.count; j++)
            list.rows[j].probes_cliff |= strcmp(list.rows[j].name, row.neighbour) == 0;
        add_row(&list, row);
    }
    return list;
}

const char *kind_of(const workload *row) {
    bool adaptive = strcmp(row->op, ADAPTIVE "max") == 0 || strcmp(row->op, ADAPTIVE "avg") == 0 ||
                    strcmp(row->op, ADAPTIVE "quantized_avg") == 0;
    const layer_kind *kind = find_kind(row->op + (adaptive ? strlen(ADAPTIVE) : 0), NULL);
    if (!kind || !kind->is_workload)
        die("workload %s: unknown op \"%s\"", row->name, row->op);
    return kind->name;
}

static void describe_layers(job *work, const setting *how) {
    const workload *row = work->row;
    bool on_cpu = clpool_runtime_device(work->runtime)->kind == CLPOOL_DEVICE_CPU;
    layer_case described = {.name = row->name,
                            .kind = kind_of(row),
                            .shape = {on_cpu ? row->batch_cpu : row->batch_gpu, row->channels},
                            .window = row->window,
                            .extra = row->extra,
                            .layout = how->layout,
                            .dtype = how->dtype,
                            .offset = row->offset};
    memcpy(described.shape + 2, row->size, (size_t)row->window.rank * sizeof *row->size);
    for (index_mode mode = 0; mode < INDEX_MODES; mode++) {
        bool local = mode == WINDOW_INDICES && how->index_modes >> mode & 1;
        described.window.index_format = local ? CLPOOL_INDEX_WINDOW : CLPOOL_INDEX_PLANE;
        must_pass(work, describe_layer(&described, &work->layers[mode]), work->layers[mode].error);
    }
}

void describe_job(job *work, clpool_runtime *runtime, const workload *row, const setting *how) {
    *work = (job){.runtime = runtime, .row = row};
    describe_layers(work, how);
    unsigned modes = how->index_modes;
    if (modes >> WINDOW_INDICES & 1 && work->layers->row.window.index_format != CLPOOL_INDEX_WINDOW)
        modes = (modes & ~(1U << WINDOW_INDICES)) | 1U << PLANE_INDICES; /* it has no others */
    pass *next = work->passes;
    for (const layer_step *step = work->layers->kind->steps; step->pass; step++) {
        case_call call;
        if ((step->pass != PASS_FORWARD && step->pass != PASS_BACKWARD) ||
            next == work->passes + MAX_PASSES || !describe_call(work->layers, step, &call))
            continue;
        const char *usual = step->pass == PASS_FORWARD ? "forward" : "backward";
        *next = (pass){step->timed_as ? step->timed_as : usual, step, cost_of(&call),
                       has_indices(&call, ~0u) ? modes : 1U << NO_INDICES};
        if (has_indices(&call, ~call.outputs))
            next->index_modes &= ~(1U << NO_INDICES);
        work->uses_indices |= has_indices(&call, ~0u);
        next++;
    }
}

void open_pass(job *work, int which, bool with_peer) {
    const pass *opened = &work->passes[which];
    trial *first = NULL;
    for (index_mode mode = 0; mode < INDEX_MODES; mode++) {
        if (!(opened->index_modes >> mode & 1))
            continue;
        const layer_step *step = opened->step;
        if (mode == NO_INDICES && work->uses_indices)
            step = work->layers->kind->steps; /* inference comes first */
        trial *t = &work->trials[mode];
        must_pass(work, open_trial(t, work->runtime, &work->layers[mode], step, NOISE, NULL, first),
                  t->error);
        first = first ? first : t;
    }
    if (with_peer && first)
        must_pass(work,
                  map_trial(first) && open_linked_peer(&work->peer, first) && unmap_trial(first),
                  first->error);
}

void close_pass(job *work) {
    close_onednn(work->peer.primitive);
    work->peer = (linked_peer){0};
    clpool_release_packed_weights(work->packed);
    for (index_mode mode = 0; mode < INDEX_MODES; mode++)
        close_trial(&work->trials[mode]);
}

clpool_status launch_attempt(const job *work, const attempt *call, clpool_runtime *runtime) {
    return invoke_call(runtime, &work->trials[call->indices].call,
                       &(clpool_launch){.variant = call->variant, .packed_weights = work->packed});
}

void clear_attempt(job *work, const attempt *call) {
    trial *t = &work->trials[call->indices];
    must_pass(work, poison_trial(t), t->error);
}

void check_attempt(job *work, const attempt *call) {
    trial *t = &work->trials[call->indices];
    must_pass(work,
              map_trial(t) && verify_trial(t, VERIFIED_TERMS) && agrees_with_peer(&work->peer, t) &&
                  unmap_trial(t),
              t->error);
}
