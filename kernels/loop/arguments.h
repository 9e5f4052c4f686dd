/* The argument block of the loop kernels, which the host compiles too.
 *
 * A loop visits every index of a shape, at which each of its slots has an element. A map makes the
 * output slots from the inputs there. A reduction gathers terms along the reduced axes, and makes
 * the outputs once for each index of the kept ones. Inputs fill the slots from the first, and
 * outputs from the last. */
#ifndef CLP_KERNELS_LOOP_ARGUMENTS_H
#define CLP_KERNELS_LOOP_ARGUMENTS_H

#include "../lib/scalars.h"

#define SLOTS 9
#define OUT(number) (SLOTS - 1 - (number))
#define WHOLE_SLOT 1 /* is also read as a 64-bit integer */

/* Kept axes run from the innermost at 0 upwards, and reduced ones from the innermost at 7 down. */
#define AXES 8
#define INNER_REDUCED (AXES - 1)

/* What a slot holds, if not elements of one of the TYPE_ constants. */
#define TYPE_BOOL 11
#define A_NUMBER 12   /* the scalar with the slot's number */
#define A_POSITION 13 /* its own offset */
#define A_ONE 14
#define A_ZERO 15

/* How a slot's elements lie along a vector. */
#define LANES_SHARE 0
#define LANES_ADJACENT 1
#define LANES_APART 2

/* The elementwise functions have clpool_function's numbers, and these follow them. */
enum {
    MAP_GATHER = 256,
    MAP_NORMALIZE,
    MAP_NORMALIZE_BACKWARD,
    MAP_STATISTICS,
    MAP_COPY_PAIR,
    MAP_SOFTMAX,
    MAP_LOG_SOFTMAX,
    MAP_SOFTMAX_BACKWARD,
    MAP_LOG_SOFTMAX_BACKWARD,
    MAP_CROSS_ENTROPY_BACKWARD,
    MAP_UNIFORM,
    MAP_NORMAL,
    MAP_BERNOULLI,
    MAP_DROPOUT,
    MAP_SGD,
    MAP_ADAM,
    FIRST_REDUCTION,
    OF_SUM = FIRST_REDUCTION,
    OF_MEAN,
    OF_NONZEROS,
    OF_ALL,
    OF_ANY,
    OF_NORM_1,
    OF_NORM_2,
    OF_NORM_P,
    OF_PRODUCTS,
    OF_CHANNEL_SUMS,
    OF_GROUP_SUMS,
    OF_PAIRS,
    OF_LOSSES,
    OF_MAX,
    OF_MAX_SIZE,
    OF_MIN,
    OF_MIN_SIZE,
    OF_ARGMAX,
    OF_ARGMIN,
    OF_MOMENTS,
    OF_EXPONENTIALS,
    OF_CROSS_ENTROPY,
    SCATTER
};

/* The `parameter` of OF_MOMENTS says which measure of spread it gives. */
#define SPREAD_VARIANCE 0
#define SPREAD_DEVIATION 1
#define SPREAD_INVERSE 2

/* That of the cross-entropy's functions is a set of these. */
#define BY_PROBABILITIES 1
#define AVERAGED 2

/* The first work-items of the launches that join a reduction's parts. */
#define JOINING (1 << 28)
#define FINISHING (2 * JOINING)

/* An epilogue's numbers take the place of the last two reals. */
struct clp_scalars {
    clp_real reals[6];
    clp_word wholes[4];
};

typedef struct clp_loop_view {
    clp_word offset, strides[AXES];
} clp_loop_view;

typedef struct clp_loop_arguments {
    clp_loop_view views[SLOTS];
    clp_word shape[AXES];
    struct clp_scalars scalars;
    clp_word types;          /* four bits for each slot */
    clp_word results, terms; /* how many indices the kept axes have, and the reduced ones */
    clp_word parameter;      /* the function's own */
    clp_word index_stride;   /* of the axis that a gather's or scatter's indices run along */
    clp_word partials;       /* where they start in the scratch buffer, in words */
    int parts, fan;          /* each result's terms are split, and `fan` parts are joined first */
    int chunk_rows, chunk_terms; /* on the two innermost reduced axes: see loop_reduce.cl */
    short function, outputs;
    char kept, reduced, activation;
    char parts_inner; /* neighbouring work-items take neighbouring parts */
    int run, rows_ahead, streams, unused;
} clp_loop_arguments;

#endif
