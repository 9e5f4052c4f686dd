/* One launch's share of a split or concat, in the canonical form that its kernels take. */
#ifndef CLP_OPS_SPLIT_PROBLEM_H
#define CLP_OPS_SPLIT_PROBLEM_H

#include "ops/split/family.h"
#include "split/arguments.h"

enum {
    CLP_ZEROS = -1
};

struct clp_problem {
    clp_split_arguments arguments;
    int parts[CLP_SPLIT_PIECES];         /* each piece's number in the call, or CLP_ZEROS */
    int64_t positions[CLP_SPLIT_PIECES]; /* where each starts on the whole's cut axis */
    int64_t length;                      /* of that axis */
    int64_t bytes;                       /* read and written */
    clpool_dtype dtype;
    bool adds, small_offsets;
    bool cuts_batch; /* the caller's axis is the first */
    clp_knobs knobs; /* set by tuning */
};

/* How far through a call's parts the launches so far have come. Starts as {0}. */
typedef struct clp_split_cursor {
    size_t part;
    int64_t position;
} clp_split_cursor;

/* Takes the next parts of a checked call. Returns false if none that are left need work. */
bool clp_pose_split(const clp_call *call, int axis, clp_setup setup, clp_split_cursor *cursor,
                    clp_problem *problem);

void clp_swap_split_axes(clp_split_arguments *a, int one, int other);

#endif
