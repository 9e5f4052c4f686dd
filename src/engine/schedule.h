/* A planned call: what to launch for each of its steps. Only the engine sees this. */
#ifndef CLP_ENGINE_SCHEDULE_H
#define CLP_ENGINE_SCHEDULE_H

#include "engine/op.h"
#include "runtime/tuning/settings.h"

#define CLP_ROOM(bytes)                                                                            \
    union {                                                                                        \
        max_align_t aligned;                                                                       \
        unsigned char room[bytes];                                                                 \
    }
typedef CLP_ROOM(CLP_PROBLEM_BYTES) clp_problem_room;
typedef CLP_ROOM(CLP_GEOMETRY_BYTES) clp_geometry_room;

typedef struct clp_task {
    const char *variant;
    size_t launch_count;
    struct {
        clp_program *program;
        int64_t first, work_items, group_size;
        int64_t slice; /* the most work-items in one launch; 0 for any number */
        const char *aside;
        clp_build_cost cost;
    } launches[CLP_MAX_KERNELS];
    int buffers[CLP_MAX_BUFFERS];
    clp_scratch scratch;
    clp_packing packing;
    int64_t bytes;
    clpool_status (*enqueue)(clp_running *running);
    clp_problem_room problem;
    char details[768]; /* the step, and how its variant was chosen */
} clp_task;

enum {
    CLP_FEW_TASKS = 6
};

/* Starts with clp_open_schedule(), and cannot be moved. */
typedef struct clp_schedule {
    size_t count, capacity;
    clp_task *tasks;
    bool hidden; /* a proof's: no profile record, and no share in the workspace */
    clp_task few[CLP_FEW_TASKS];
} clp_schedule;

void clp_open_schedule(clp_schedule *schedule);
void clp_close_schedule(clp_schedule *schedule);

/* A variant, and all that it planned with besides its step. */
typedef struct clp_choice {
    const clp_variant *variant;
    clp_knobs knobs;
    clpool_device device; /* the runtime's, perhaps with lower limits */
} clp_choice;

/* How a call is to be planned. */
struct clp_planner {
    clpool_runtime *runtime;
    const clp_call *call;
    clp_setup setup;
    const char *forced;
    clp_setting tuned;
    bool is_trial; /* tuning's, which leaves out the other kind of device's variants */
    bool proves;
    clp_schedule *schedule;
    /* In a proof, this step gets this choice. With no schedule, only its signature is wanted. */
    const clp_choice *pinned;
    size_t pinned_step;
    uint64_t signature;
    size_t steps; /* posed so far */
};

/* For a caller's call. */
clp_planner clp_start_planner(clpool_runtime *runtime, const clp_call *call,
                              const clpool_launch *launch, bool misaligned, clp_schedule *schedule);

/* Checks a call, but not its buffers, under the planner's setup. */
clpool_status clp_find_geometry(const clp_planner *planner, const clp_call *call,
                                clp_geometry_room *geometry);

/* Does so for the planner's own call, and plans it. */
clpool_status clp_plan_call(clp_planner *planner);

/* The same for plans with the same programs and path. */
uint64_t clp_signature(const clp_plan *plan);

/* Enqueues the schedules of some calls, whose buffers have been checked. */
clpool_status clp_run_schedules(clpool_runtime *runtime, const clp_call *calls,
                                clp_schedule *schedules, size_t count, const clpool_launch *launch);

/* Checks that the buffers of some calls hold their tensors, allow the accesses and do not overlap.
 */
clpool_status clp_check_call_buffers(const clpool_runtime *runtime, const clp_call *calls,
                                     size_t count, const clpool_launch *launch, bool *misaligned);

#endif
