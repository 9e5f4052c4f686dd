#include "overhead.h"

#include "race.h"
#include "rows.h"

#include <stdlib.h>
#include <string.h>

enum {
    CALLS = 200, /* in a sample */
    MOST_EXTRA_US = 3,
    RUNNING = 0,
    HELD = 1,
};

static const char small_rows[] = "name,op,batch_cpu,channels,size,kernel,stride,pad,extra\n"
                                 "max 2/2,max,1,4,8x8,2,2,0,\n"
                                 "avg 3/1,avg,1,4,8x8,3,1,1,\n"
                                 "concat,concat,1,4,8x8,,,,parts=2+2\n"
                                 "conv 3/1,conv,1,4,8x8,3,1,1,out=4\n";

/* A call of the library's, or without a job the bare enqueue. */
typedef struct caller {
    const session *run;
    job *work;
    attempt call;
} caller;

/* While a user event holds the queue nothing runs, which leaves the host's share alone. */
static cl_event hold_queue(clpool_runtime *runtime) {
    cl_int code;
    cl_event gate = clCreateUserEvent(clpool_runtime_context(runtime), &code);
    must_cl(code, "clCreateUserEvent");
    must_cl(clEnqueueBarrierWithWaitList(clpool_runtime_queue(runtime), 1, &gate, NULL),
            "clEnqueueBarrierWithWaitList");
    return gate;
}

static double run_calls(const contender *self) {
    const caller *c = self->context;
    clpool_runtime *runtime = c->run->runtime;
    cl_event gate = self->number == HELD ? hold_queue(runtime) : NULL;
    double start = now_ms();
    for (int i = 0; i < CALLS; i++)
        if (c->work)
            must(launch_attempt(c->work, &c->call, runtime));
        else
            enqueue_nothing(&c->run->yardsticks);
    double enqueued = now_ms();
    if (gate) {
        must_cl(clSetUserEventStatus(gate, CL_COMPLETE), "clSetUserEventStatus");
        clReleaseEvent(gate);
    }
    must(clpool_finish(runtime));
    return (gate ? enqueued : now_ms()) - start;
}

static void time_pass(caller *ours, const char *name, const char *pass_name) {
    const session *run = ours->run;
    open_pass(ours->work, ours->call.pass, false);
    clear_attempt(ours->work, &ours->call);
    must(launch_attempt(ours->work, &ours->call, run->runtime));
    check_attempt(ours->work, &ours->call);
    caller bare = {.run = run};
    int rounds = run->chosen->rounds;
    contender contenders[] = {{run_calls, ours, HELD, .rounds = rounds},
                              {run_calls, &bare, HELD, .rounds = rounds},
                              {run_calls, ours, RUNNING, .rounds = rounds},
                              {run_calls, &bare, RUNNING, .rounds = rounds}};
    race(contenders, (int)COUNT_OF(contenders), run->chosen->budget_ms, run->chosen->best);
    double us[COUNT_OF(contenders)];
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        us[i] = 1e3 * contenders[i].ms / CALLS;
    printf("%-9s %-8s %7.2f %7.2f %7.2f  %-6s %9.2f %7.2f\n", name, pass_name, us[0], us[1],
           us[0] - us[1], us[0] - us[1] < MOST_EXTRA_US ? "met" : "missed", us[2], us[3]);
    close_pass(ours->work);
}

void time_overhead(session *run) {
    workload_list list = must_parse("the small rows", small_rows, strlen(small_rows));
    size_probes(&run->yardsticks, 1);
    printf("Microseconds for each of %d calls on 1x4x8x8; the target is under %d above bare\n",
           CALLS, MOST_EXTRA_US);
    printf("%-9s %-8s %7s %7s %7s  %-6s %9s %7s\n", "call", "pass", "enqueue", "bare", "above",
           "target", "to finish", "bare");
    for (const workload *row = list.rows; row < list.rows + list.count; row++) {
        job work;
        describe_job(&work, run->runtime, row, &(setting){.index_modes = 1U << WINDOW_INDICES});
        index_mode indices = work.uses_indices ? WINDOW_INDICES : NO_INDICES;
        for (int which = 0; work.passes[which].name; which++)
            time_pass(&(caller){run, &work, {which, indices, NULL}}, row->name,
                      work.passes[which].name);
    }
    free(list.rows);
}
