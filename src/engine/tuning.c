/* First the variants race, then the values of each knob in turn, from the best so far. Whatever
 * comes out of many races is partly luck, so it must then beat the default in a fresh duel. */
#include "engine/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/rehearsal.h"
#include "engine/sample.h"
#include "platform/clock.h"
#include "runtime/driver.h"
#include "runtime/hash.h"
#include "runtime/ordering.h"

enum {
    MAX_CANDIDATES = 64,
    RACE_ROUNDS = 7,
    DUEL_ROUNDS = 15,
    DUEL_WINS = 13, /* which an equal gets 4 times in 1000 */
    MAX_CALLS_PER_SAMPLE = 200,
    HOPELESS = 4, /* times the leader's time */
};

static const double sample_ms = 2, least_gain = 1.03;

typedef struct candidate {
    clp_setting setting;
    clp_schedule *schedule;
    uint64_t fingerprint;
    bool sound;
    int samples;
    double ms[DUEL_ROUNDS];
} candidate;

typedef struct search {
    clp_planner planner; /* of the sample */
    clp_sample sample;
    clp_rehearsal rehearsal;
    clpool_tuning *report;
    double deadline_ms;
    int calls_per_sample;
    candidate all[MAX_CANDIDATES];
    int count;
    candidate *usual, *best;
} search;

static bool is_out_of_time(search *s) {
    return s->report->timed_out = s->report->timed_out || clp_now_ms() > s->deadline_ms;
}

/* The same for schedules that come to the same launches. */
static uint64_t fingerprint_of(const clp_schedule *schedule, const clp_layout *layout) {
    uint64_t hash = 0;
    for (const clp_task *task = schedule->tasks; task < schedule->tasks + schedule->count; task++) {
        hash = XXH3_64bits_withSeed(task->problem.room + layout->arguments_offset,
                                    layout->arguments_size, hash);
        for (size_t i = 0; i < task->launch_count; i++) {
            const int64_t launch[] = {(int64_t)(intptr_t)task->launches[i].program,
                                      task->launches[i].work_items, task->launches[i].group_size};
            hash = XXH3_64bits_withSeed(launch, sizeof launch, hash);
        }
    }
    return hash;
}

/* Plans a setting as the candidate after the last, which may hold an earlier schedule. */
static clpool_status plan_next(search *s, const clp_setting *setting) {
    candidate *next = &s->all[s->count];
    if (next->schedule)
        clp_close_schedule(next->schedule);
    else if (!(next->schedule = malloc(sizeof *next->schedule)))
        return CLP_OUT_OF_HOST_MEMORY();
    clp_open_schedule(next->schedule);
    clp_planner planner = s->planner;
    planner.tuned = next->setting = *setting;
    planner.schedule = next->schedule;
    CLP_TRY(clp_plan_call(&planner));
    next->fingerprint = fingerprint_of(next->schedule, &s->sample.call.op->family->layout);
    return CLPOOL_OK;
}

/* Plans and verifies a setting, unless an earlier one has the same launches. */
static clpool_status enter(search *s, const clp_setting *setting, candidate **entered) {
    CLP_TRY(plan_next(s, setting));
    for (*entered = s->all; *entered < s->all + s->count; ++*entered)
        if ((*entered)->fingerprint == s->all[s->count].fingerprint)
            return CLPOOL_OK;
    CLP_TRY(clp_verify(&s->rehearsal, (*entered)->schedule, &(*entered)->sound));
    s->report->candidates = ++s->count;
    s->report->rejected += !(*entered)->sound;
    return CLPOOL_OK;
}

/* One that this device cannot build or launch is no candidate. */
static clpool_status challenge(search *s, const clp_setting *setting) {
    if (s->count == MAX_CANDIDATES || is_out_of_time(s))
        return CLPOOL_OK;
    candidate *entered;
    clpool_status status = enter(s, setting, &entered);
    return status == CLPOOL_BUILD_FAILED || status == CLPOOL_UNSUPPORTED ? CLPOOL_OK : status;
}

static int ascending(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* 0 gives the least of the times, and 0.5 their median. */
static double quantile(const candidate *timed, double share) {
    double sorted[DUEL_ROUNDS];
    memcpy(sorted, timed->ms, sizeof sorted);
    qsort(sorted, (size_t)timed->samples, sizeof *sorted, ascending);
    return sorted[(int)(share * timed->samples)];
}

static clpool_status sample(search *s, candidate *timed, int calls) {
    return clp_time(&s->rehearsal, timed->schedule, calls, &timed->ms[timed->samples++]);
}

/* The best so far races those from number `first` on, in turns, so that drift slows all alike. */
static clpool_status race(search *s, int first) {
    candidate *field[MAX_CANDIDATES] = {s->best};
    int count = 1;
    for (candidate *each = s->all + first; each < s->all + s->count; each++)
        if (each->sound && each != s->best)
            field[count++] = each;
    for (int round = 0; round < RACE_ROUNDS && count > 1; round++) {
        for (int i = 0; i < count; i++) {
            candidate *next = field[(i + round) % count];
            next->samples = round;
            CLP_TRY(sample(s, next, s->calls_per_sample));
        }
        for (int i = count - 1; i > 0; i--)
            if (quantile(field[i], 0) > HOPELESS * quantile(field[0], 0.5))
                field[i] = field[--count];
    }
    for (int i = 1; i < count; i++)
        if (quantile(field[i], 0.5) * (s->best == field[0] ? least_gain : 1) <
            quantile(s->best, 0.5))
            s->best = field[i];
    return CLPOOL_OK;
}

static clpool_status race_variants(search *s, const clp_setting *stored) {
    CLP_TRY(challenge(s, stored));
    const clp_op *op = s->sample.call.op;
    for (const clp_variant *const *each = op->family->variants_of(op); *each; each++) {
        clp_setting setting = clp_read_setting((*each)->name, strlen((*each)->name));
        CLP_TRY(challenge(s, &setting));
    }
    return race(s, 0);
}

static clpool_status race_knob(search *s, clp_knob knob) {
    int first = s->count;
    clp_setting setting = s->best->setting;
    if (!*setting.variant)
        snprintf(setting.variant, sizeof setting.variant, "%s", s->report->default_variant);
    setting.knobs.set[knob] = true;
    for (int i = 0; i < clp_knob_ranges[knob].count; i++) {
        setting.knobs.values[knob] = clp_knob_ranges[knob].values[i];
        CLP_TRY(challenge(s, &setting));
    }
    return race(s, first);
}

static clpool_status duel(search *s) {
    candidate *pair[] = {s->usual, s->best};
    int wins = 0;
    s->usual->samples = s->best->samples = 0;
    for (int round = 0; round < DUEL_ROUNDS; round++) {
        CLP_TRY(sample(s, pair[round % 2], s->calls_per_sample));
        if (s->best != s->usual)
            CLP_TRY(sample(s, pair[1 - round % 2], s->calls_per_sample));
        wins += s->best->ms[round] < s->usual->ms[round];
    }
    s->report->default_ms = quantile(s->usual, 0.5);
    if (wins < DUEL_WINS || quantile(s->best, 0.5) * least_gain > s->report->default_ms)
        s->best = s->usual;
    s->report->tuned_ms = quantile(s->best, 0.5);
    return CLPOOL_OK;
}

/* Short calls are timed many in a row, as a network makes them. */
static clpool_status size_samples(search *s) {
    for (int i = 0; i < 3; i++)
        CLP_TRY(sample(s, s->usual, 1));
    s->calls_per_sample = (int)fmin(ceil(sample_ms / quantile(s->usual, 0)), MAX_CALLS_PER_SAMPLE);
    return CLPOOL_OK;
}

static clpool_status find_best(search *s, const char *problem, int64_t batch) {
    clp_tuning_table *table = &s->planner.runtime->tuning;
    candidate *general;
    CLP_TRY(enter(s, &(clp_setting){.variant = "general"}, &general));
    CLP_TRY(enter(s, &(clp_setting){0}, &s->usual));
    s->best = s->usual;
    if (!s->usual->sound)
        return CLPOOL_OK;
    CLP_TRY(size_samples(s));
    clp_setting stored = clp_look_up_setting(table, problem, batch), winner = {0};
    CLP_TRY(race_variants(s, &stored));
    for (clp_knob knob = 0; knob < CLP_KNOB_COUNT; knob++)
        CLP_TRY(race_knob(s, knob));
    CLP_TRY(duel(s));
    if (s->best != s->usual) {
        winner = s->best->setting;
        memcpy(s->report->winner, clp_write_setting(&winner).text, sizeof s->report->winner);
    } else if (s->report->timed_out) {
        return CLPOOL_OK; /* too little is known to overrule an earlier winner */
    }
    return clp_adopt_setting(table, problem, batch, &winner, s->report->default_ms,
                             s->report->tuned_ms);
}

static clpool_status check_request(const clpool_launch *launch) {
    const clpool_tuning *asked = launch->tuning;
    CLP_TRY(clp_check_reserved("tuning", asked->reserved_flags, sizeof asked->reserved_flags));
    CLP_TRY(clp_check_reserved("tuning", asked->reserved, sizeof asked->reserved));
    if (launch->variant || launch->compile_only)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "launch.tuning cannot be used with launch.%s",
                        launch->variant ? "variant" : "compile_only");
    if (!(asked->time_limit_seconds >= 0))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "time_limit_seconds is %g, but must be 0 or more",
                        asked->time_limit_seconds);
    return CLPOOL_OK;
}

/* The key is to be freed, after a failure too. */
static clpool_status make_key(const clp_call *call, const clp_geometry *geometry, bool accumulate,
                              char **key, int64_t *batch) {
    clp_string_builder text = {0};
    *batch = call->op->family->write_key(&text, call, geometry);
    if (accumulate)
        clp_append(&text, " accumulate");
    *key = text.bytes;
    return text.is_cut_short ? CLP_OUT_OF_HOST_MEMORY() : CLPOOL_OK;
}

clpool_status clp_find_tuning(clp_planner *planner, const clp_geometry *geometry) {
    clp_tuning_table *table = &planner->runtime->tuning;
    if (!clp_has_tuning(table))
        return CLPOOL_OK;
    char *key = NULL;
    int64_t batch;
    clpool_status status =
        make_key(planner->call, geometry, planner->setup.accumulate, &key, &batch);
    if (status == CLPOOL_OK && batch > 0)
        planner->tuned = clp_look_up_setting(table, key, batch);
    free(key);
    return status;
}

/* Trials read the caller's inputs, so they wait for what the call would. */
static clpool_status search_for(search *s, const clp_call *call, const char *key, int64_t batch,
                                const clpool_launch *launch) {
    CLP_TRY(clp_copy_call(call, &s->sample));
    CLP_TRY(plan_next(s, &(clp_setting){0}));
    if (s->all->schedule->count == 0 || batch <= 0)
        return CLPOOL_OK;
    snprintf(s->report->default_variant, sizeof s->report->default_variant, "%s",
             s->all->schedule->tasks->variant);
    clp_ordering order = clp_ordering_of(s->planner.runtime, launch);
    if (order.wait_count)
        CLP_TRY(CLP_CL(clWaitForEvents, order.wait_count, order.wait_list));
    CLP_TRY(CLP_CL(clFinish, order.queue));
    CLP_TRY(clp_open_rehearsal(&s->rehearsal, s->planner.runtime, &s->sample, launch->accumulate,
                               false));
    return find_best(s, key, batch);
}

clpool_status clp_tune(clpool_runtime *runtime, const clp_call *call, const clp_geometry *geometry,
                       const clpool_launch *launch, bool misaligned) {
    if (!call->op->outputs)
        return CLPOOL_OK;
    CLP_TRY(check_request(launch));
    clpool_tuning *report = launch->tuning;
    double limit = report->time_limit_seconds;
    *report = (clpool_tuning){.time_limit_seconds = limit, .default_ms = NAN, .tuned_ms = NAN};
    search *s = calloc(1, sizeof *s);
    if (!s)
        return CLP_OUT_OF_HOST_MEMORY();
    s->report = report;
    s->deadline_ms = limit > 0 ? clp_now_ms() + 1e3 * limit : INFINITY;
    s->planner = clp_start_planner(runtime, &s->sample.call, launch, misaligned, NULL);
    s->planner.is_trial = true;

    char *key = NULL;
    int64_t batch;
    clpool_status status = make_key(call, geometry, launch->accumulate, &key, &batch);
    if (status == CLPOOL_OK)
        status = search_for(s, call, key, batch, launch);
    clp_close_rehearsal(&s->rehearsal);
    clp_close_sample(&s->sample);
    for (candidate *each = s->all; each < s->all + MAX_CANDIDATES && each->schedule; each++) {
        clp_close_schedule(each->schedule);
        free(each->schedule);
    }
    free(s);
    free(key);
    return status;
}
