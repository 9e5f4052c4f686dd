#include "race.h"

#include "bench.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    QUICK_MS = 30, /* above this, caches and waking threads make no difference */
    SAMPLE_MS = 3, /* long enough to hide the wait for a sample's first and last call */
    MOST_CALLS = 100,
    FEWEST_ROUNDS = 3,
    LONGEST_SPIN_MS = 250
};

static size_t count_running_threads(pid_t process) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%ld/task/*/stat", (long)process);
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return 0;
    size_t running = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "r");
        char state;
        if (!file)
            continue;
        running += fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state == 'R';
        fclose(file);
    }
    globfree(&found);
    return running;
}

void wait_for_idle_threads(pid_t process) {
    size_t watchers = process == getpid();
    double end = now_ms() + LONGEST_SPIN_MS;
    while (count_running_threads(process) > watchers && now_ms() < end)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

/* An untimed run comes first, so that every contender finds its own data in the caches and its
 * threads awake, whoever ran before it. */
static double take_turn(contender *runner) {
    runner->calls = 1;
    double ms = runner->run(runner);
    if (ms < SAMPLE_MS)
        ms = fmin(ms, runner->run(runner));
    runner->calls = (int)fmin(ceil(SAMPLE_MS / ms), MOST_CALLS);
    if (ms < QUICK_MS)
        ms = runner->run(runner);
    if (runner->spinner)
        wait_for_idle_threads(runner->spinner);
    return ms;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double quantile(const double *sorted, int count, double share) {
    double at = share * (count - 1), below = sorted[(int)floor(at)];
    return below + (sorted[(int)ceil(at)] - below) * (at - floor(at));
}

static int affordable_rounds(const contender *runner, double first_ms, double budget_ms) {
    double rounds = fmax(budget_ms / first_ms, first_ms > budget_ms ? 1 : FEWEST_ROUNDS);
    return (int)fmin(rounds, runner->rounds);
}

void race(contender *contenders, int count, double budget_ms, bool takes_best) {
    int rounds = 1;
    for (int i = 0; i < count; i++)
        rounds = contenders[i].rounds > rounds ? contenders[i].rounds : rounds;
    double(*samples)[rounds] = must_allocate((size_t)count * sizeof *samples);
    for (int i = 0; i < count; i++) {
        samples[i][0] = take_turn(&contenders[i]);
        contenders[i].rounds = affordable_rounds(&contenders[i], samples[i][0], budget_ms);
    }
    for (int round = 1; round < rounds; round++)
        for (int i = 0; i < count; i++) {
            int taken = round * contenders[i].rounds / rounds;
            if (taken > (round - 1) * contenders[i].rounds / rounds)
                samples[i][taken] = take_turn(&contenders[i]);
        }
    for (int i = 0; i < count; i++) {
        contender *runner = &contenders[i];
        qsort(samples[i], (size_t)runner->rounds, sizeof(double), ascending);
        runner->ms = quantile(samples[i], runner->rounds, 0.5);
        runner->spread = (quantile(samples[i], runner->rounds, 0.75) -
                          quantile(samples[i], runner->rounds, 0.25)) /
                         runner->ms;
        runner->ms = takes_best ? samples[i][0] : runner->ms;
    }
    free(samples);
}
