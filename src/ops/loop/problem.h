/* A loop in the one form that the kernels take. */
#ifndef CLP_OPS_LOOP_PROBLEM_H
#define CLP_OPS_LOOP_PROBLEM_H

#include "ops/loop/loop.h"

enum {
    CLP_LOOP_BUFFERS = SLOTS + 1 /* the last is for partial results */
};

struct clp_problem {
    clpool_dtype dtype;
    bool small_offsets;
    bool inner_is_reduced; /* in the first slot's memory */
    clp_loop_arguments arguments;
    clp_knobs knobs;
};

/* Orders the axes by memory, and merges those that every slot can step through as one. */
clp_problem clp_pose_loop(const clp_loop *loop, clpool_dtype dtype, clp_setup setup);

static inline int clp_slot_type(const clp_loop_arguments *a, int slot) {
    return (int)(a->types >> 4 * slot & 15);
}

extern const clp_variant *const clp_loop_variants[];

/* The family's hooks for proofs. */
extern const clp_scalars clp_loop_sample_scalars;
void clp_shrink_loops(clp_sample *sample, const clp_geometry *geometry, clp_scale scale);
void clp_pose_known_loops(clp_sample *sample);
bool clp_draw_loops(const clp_call *call, const clp_geometry *geometry, size_t number,
                    double *values);
clpool_status clp_answer_loops(const clp_call *call, size_t number, double *answer);

#endif
