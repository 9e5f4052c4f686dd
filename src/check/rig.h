/* A rig holds every tensor of a layer at one batch size, and runs the layer's passes on them. */
#ifndef CLP_CHECK_RIG_H
#define CLP_CHECK_RIG_H

#include <clpool/check.h>

#include "core/elements.h"
#include "core/error.h"

/* A sum of bounded errors with random signs passes this many times their root sum of squares with
 * a probability below 2 exp(-6^2 / 2) = 3e-8 (Hoeffding). */
#define CLP_DEVIATIONS 6.0

enum {
    CLP_LAYER_ROLES = CLPOOL_ROLE_HX + 1,
    CLP_LAYER_PASSES = CLPOOL_PASS_INFERENCE + 1,
};

/* What one clpool_check_layer() call is about. */
typedef struct clp_checker {
    clpool_runtime *runtime;
    const clpool_layer *layer;
    clpool_check_options options; /* with the defaults filled in */
    clpool_check_report *report;
} clp_checker;

typedef struct clp_slot {
    const clpool_layer_tensor *declared;
    clpool_layer_role role;
    int index;
    clpool_tensor tensor; /* its buffer is the middle of `guarded` */
    cl_mem guarded;
    int64_t count; /* 0 for a gradient that does not exist */
    size_t bytes, guard_bytes;
    void *kept;   /* the values of x, gy and ggx; the others may keep a result here */
    void *latest; /* staging for transfers */
} clp_slot;

typedef struct clp_rig {
    const clp_checker *checker;
    clp_slot *slots; /* by role, then index */
    int slot_count;
    int first[CLP_LAYER_ROLES + 1]; /* where each role's slots start */
    clpool_tensor *lent;            /* copies that a callback may change */
    double *values;                 /* scratch for the largest tensor */
} clp_rig;

#define CLP_EACH_SLOT(slot, rig)                                                                   \
    for (clp_slot * (slot) = (rig)->slots; (slot) < (rig)->slots + (rig)->slot_count; (slot)++)

/* A `batch` of 0 means the declared shapes. Close the rig even if opening fails. */
clpool_status clp_open_rig(const clp_checker *checker, int64_t batch, clp_rig *rig);
void clp_close_rig(clp_rig *rig);

clpool_status clp_host_array(int64_t count, size_t element_size, void *pointer_out);

/* Fills `kept` for x, gy and ggx, from the layer's values or the seed. */
void clp_draw_inputs(const clp_rig *rig);

/* A slot's own stream of random numbers. */
uint64_t clp_slot_stream(const clp_rig *rig, const clp_slot *slot);

/* The byte that the slot's guard bands hold. */
unsigned char clp_guard_byte(const clp_slot *slot);

bool clp_is_given(const clp_slot *slot);
bool clp_is_result(const clp_rig *rig, const clp_slot *slot, clpool_layer_pass pass);
clpool_layer_callback clp_callback(const clpool_layer *layer, clpool_layer_pass pass);

/* Uploads `kept` for x, gy and ggx. */
clpool_status clp_restore_inputs(const clp_rig *rig);

clpool_status clp_fetch(const clp_rig *rig, const clp_slot *slot, void *elements);
clpool_status clp_fetch_values(const clp_rig *rig, const clp_slot *slot, double *values);

/* Rounds the values to the slot's type, in place, and uploads them. */
clpool_status clp_send_values(const clp_rig *rig, const clp_slot *slot, double *values);

/* Runs the passes that must come before this one. */
clpool_status clp_lead_up_to(const clp_rig *rig, clpool_layer_pass pass);

/* Fills the pass's results with a byte, and calls it. A wrong shape or type is recorded in the
 * report, and comes back as a failure. */
clpool_status clp_call_pass(const clp_rig *rig, clpool_layer_pass pass, unsigned char prefill);

/* Both of the above, over zeros. */
clpool_status clp_run_pass(const clp_rig *rig, clpool_layer_pass pass);

/* How far a sum of this many terms may be from its exact value, relative to a typical result. */
double clp_sum_error(const clp_checker *checker, int64_t terms);

#endif
