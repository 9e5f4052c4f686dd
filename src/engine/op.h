/* An operation as data, a call of it, and what its family tells the engine. */
#ifndef CLP_ENGINE_OP_H
#define CLP_ENGINE_OP_H

#include "core/string_builder.h"
#include "engine/epilogue.h"
#include "engine/plan.h"

#include <stdio.h>

/* Each family defines these for itself, and the engine only passes them on. */
typedef struct clp_attrs clp_attrs;       /* a call's settings, with no pointers or padding */
typedef struct clp_scalars clp_scalars;   /* those that are no part of a plan, such as a rate */
typedef struct clp_geometry clp_geometry; /* what checking a call works out */

enum {
    CLP_MAX_ARGS = 12,
    CLP_LIST = CLP_MAX_ARGS, /* the number of a list's first tensor */
    CLP_ATTRS_BYTES = 384,
    CLP_GEOMETRY_BYTES = 384,
};

#define CLP_ARG(number) (1u << (number))

#define CLP_ASSERT_FAMILY_FITS(buffers)                                                            \
    _Static_assert(                                                                                \
        sizeof(clp_attrs) <= CLP_ATTRS_BYTES && sizeof(clp_geometry) <= CLP_GEOMETRY_BYTES &&      \
            sizeof(clp_problem) <= CLP_PROBLEM_BYTES && (int)(buffers) <= CLP_MAX_BUFFERS,         \
        "the engine has too little room");                                                         \
    _Static_assert((buffers) * sizeof(cl_ulong) + sizeof(((clp_problem *)NULL)->arguments) <=      \
                       CLP_PARAMETER_BYTES,                                                        \
                   "the kernels' arguments are too large for some devices")

typedef struct clp_family clp_family;

typedef struct clp_op {
    const char *name;
    const clp_family *family;
    const char *args[CLP_MAX_ARGS + 1]; /* their names, where they are not the family's */
    /* Sets of CLP_ARG(). A tensor that is in neither of the first two gives only its shape. */
    unsigned inputs, outputs, read_back;
    bool exact;         /* nothing is summed, so that every variant gives the same bits */
    unsigned activated; /* the outputs that a call's epilogue applies to */
    size_t residual;    /* the input that holds its residual; 0 if there can be none */
    /* By output, the inputs that it may be the very same view as. Every variant must allow that. */
    unsigned in_place[CLP_MAX_ARGS];
} clp_op;

typedef struct clp_call {
    const clp_op *op;
    const clp_attrs *attrs;
    const clpool_tensor *tensors[CLP_MAX_ARGS]; /* NULL where left out */
    const clpool_tensor *list;
    size_t list_count;
    const bool *unused; /* NULL, or which of the list give only their shape */
    const clp_scalars
        *scalars;             /* the public function checks them, since a repeated call does not */
    clpool_epilogue epilogue; /* from the launch. Only the activation is part of a plan's key */
} clp_call;

/* How many times the least that a sample keeps: of the axes that kernels run along, and of the
 * rest. */
typedef struct clp_scale {
    int64_t inner, outer;
} clp_scale;

/* A call that the engine owns and may change: see proof.c. */
typedef struct clp_sample {
    clp_call call;
    clp_attrs *attrs;
    clpool_tensor *tensors; /* by number, the list included */
} clp_sample;

/* A member of the kernels' argument block, which the engine fills in anew for each call. */
typedef struct clp_member {
    size_t offset, size;
} clp_member;

#define CLP_MEMBER(name)                                                                           \
    { offsetof(clp_problem, arguments.name), sizeof(((clp_problem *)NULL)->arguments.name) }

struct clp_family {
    const char *args[CLP_MAX_ARGS + 1];
    size_t attrs_size;
    clp_layout layout;
    clp_member scalars, epilogue;      /* left out if no operation has them */
    const clp_scalars *sample_scalars; /* for proofs, in which a caller's could hide a fault */
    /* NULL past the last; then the operation's variants, ended by NULL. */
    const clp_op *(*op_at)(size_t position);
    const clp_variant *const *(*variants_of)(const clp_op *op);

    /* Checks all that does not depend on the buffers. The others get only calls that passed. */
    clpool_status (*check)(const clp_call *call, const clpool_device *device,
                           const clpool_launch *launch, clp_geometry *geometry);
    /* Puts each step of the work in its canonical form, for clp_plan_step(). */
    clpool_status (*pose)(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner);
    /* Writes the call's key in the tuning file, and returns its batch size. */
    int64_t (*write_key)(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry);

    /* Shortens a copy of a call with clp_shorten(). */
    void (*shrink)(clp_sample *sample, const clp_geometry *geometry, clp_scale scale);
    /* Seeded values for an input, in row-major order. May be left out, and may return false, where
     * small integers of both signs will do. */
    bool (*draw)(const clp_call *call, const clp_geometry *geometry, size_t number, double *values);
    /* Gives a copy of a call the settings and shapes of its known answer; and one element of that.
     */
    void (*pose_known)(clp_sample *sample);
    double (*known)(const clp_call *call, size_t number, int64_t element);
    /* In place of that, a whole output for the inputs that draw() gives. */
    clpool_status (*answer)(const clp_call *call, size_t number, double *values);
};

static inline size_t clp_tensor_count(const clp_call *call) {
    return CLP_LIST + call->list_count;
}

static inline const clpool_tensor *clp_tensor_at(const clp_call *call, size_t number) {
    return number < CLP_LIST ? call->tensors[number] : &call->list[number - CLP_LIST];
}

/* Whether the tensor is given, and is among these arguments. */
static inline bool clp_is_among(const clp_call *call, size_t number, unsigned args) {
    if (number < CLP_LIST)
        return call->tensors[number] && args & CLP_ARG(number);
    return args & CLP_ARG(CLP_LIST) && !(call->unused && call->unused[number - CLP_LIST]);
}

static inline const char *clp_arg_name(const clp_op *op, size_t number) {
    size_t arg = number < CLP_LIST ? number : CLP_LIST;
    return op->args[arg] ? op->args[arg] : op->family->args[arg];
}

/* `length` less as many whole periods as leave at least `least`. */
static inline int64_t clp_shorten(int64_t length, int64_t least, int64_t period) {
    return length > least ? least + (length - least) % period : length;
}

/* Checks, plans or recalls the plans, and enqueues the calls in order: all, or after a refusal
 * none. They are the parts of one public function, and have its name. */
clpool_status clp_execute(clpool_runtime *runtime, const clp_call *calls, size_t count,
                          const clpool_launch *launch);

#endif
