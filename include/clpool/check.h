/* The layer checker: tests a layer of your own, given as callbacks, and says what is wrong with it.
 *
 * The checker makes every tensor, and calls the layer a number of times that does not grow with
 * their sizes; only narrowing down a wrong gradient takes more, about one step per halving. The
 * same seed gives the same report. */
#ifndef CLPOOL_CHECK_H
#define CLPOOL_CHECK_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

/* An input, a parameter or an output. Axis 0 is the batch axis, except in parameters. */
typedef struct clpool_layer_tensor {
    const char *name; /* for messages; NULL: "input 0" and so on */
    /* Only its type, its shape and the order of its axes in memory are read. */
    clpool_tensor description;
    /* Inputs only. Elements of its type without gaps, in that order; NULL: random ones. */
    const void *values;
    /* Inputs only. The range of the random ones, ends included. Both 0: -1 to 1, and 0 to 100 for
     * integers. Derivatives step a little outside it. */
    double low, high;
    bool is_parameter;  /* an input that all samples share */
    bool no_gradient;   /* it neither gets nor gives one; integers never do */
    bool training_only; /* an output that `inference` does not make, such as indices */
    bool reserved_flags[5];
    int64_t reserved[8];
} clpool_layer_tensor;

/* What a callback is given. Arrays named for x have an entry per input, those named for y one per
 * output, and those that only a later pass uses are NULL. Tensors have no gaps and an offset of 0.
 * A gradient is laid out as its tensor is, and has no buffer if that tensor has no gradient.
 *
 * A callback overwrites all of its results and nothing else. Take sizes from the tensors: the
 * batch is sometimes one sample. A layer that works out its results' types and shapes for itself
 * stores them in those descriptions, and where they differ it need write nothing. */
typedef struct clpool_layer_call {
    clpool_runtime *runtime;
    void *user_data;
    clpool_tensor *x;   /* inputs and parameters */
    clpool_tensor *y;   /* result of forward and of inference */
    clpool_tensor *gy;  /* given to backward: the gradient for y */
    clpool_tensor *gx;  /* result of backward: the gradient for x */
    clpool_tensor *ggx; /* given to double_backward: a gradient for gx */
    clpool_tensor *ggy; /* result of double_backward: the gradient that ggx gives gy */
    clpool_tensor *hx;  /* result of double_backward: the one it gives x, through y too */
    int64_t reserved[8];
} clpool_layer_call;

/* The runtime's queue is idle before a callback, and is waited for after it; finish work on any
 * other queue before returning. CLPOOL_SHAPE_MISMATCH and CLPOOL_TYPE_MISMATCH fail the check of
 * shapes. Any other failure ends clpool_check_layer() with that status. */
typedef clpool_status (*clpool_layer_callback)(const clpool_layer_call *call);

/* Each backward follows a forward on the same tensors, and each double_backward such a backward,
 * so a layer may keep state between them. Only `forward` is required. */
typedef struct clpool_layer {
    const clpool_layer_tensor *inputs, *outputs;
    int input_count, output_count;
    clpool_layer_callback forward; /* as in training */
    clpool_layer_callback inference;
    clpool_layer_callback backward;
    clpool_layer_callback double_backward;
    void *user_data;
    bool mixes_samples;    /* as batch normalisation does: switches CLPOOL_CHECK_BATCH off */
    bool piecewise_linear; /* hx is zero, which is checked, so double_backward need not write it */
    bool reserved_flags[6];
    int64_t reserved[16];
} clpool_layer;

typedef struct clpool_check_options {
    uint64_t seed;
    /* The relative error of one rounding inside the layer, if it computes more coarsely than it
     * stores. 0: that of its coarsest floating-point type, such as 2^-24 for float32. */
    double roundoff;
    int64_t exhaustive_limit; /* at most this many elements of an input, evenly spaced; 0: all */
    int directions;           /* random directions per input; 0: 3 */
    bool exhaustive;          /* also differentiate each element alone: 8 calls or more for each */
    bool reserved_flags[3];
    int64_t reserved[8];
} clpool_check_options;

typedef enum clpool_check {
    CLPOOL_CHECK_SHAPES = 0,       /* results have the declared types and shapes */
    CLPOOL_CHECK_WRITTEN = 1,      /* every element is written, whatever the buffer held */
    CLPOOL_CHECK_BOUNDS = 2,       /* nothing is written just before or after a tensor */
    CLPOOL_CHECK_INPUTS = 3,       /* a pass changes only its results */
    CLPOOL_CHECK_REPEATS = 4,      /* two runs give the same bits */
    CLPOOL_CHECK_INFERENCE = 5,    /* inference gives what forward gives */
    CLPOOL_CHECK_BATCH = 6,        /* a batch gives what its samples give alone */
    CLPOOL_CHECK_GRADIENT = 7,     /* backward agrees with central differences of forward */
    CLPOOL_CHECK_SECOND_ORDER = 8, /* double_backward agrees with those of backward */
} clpool_check;

#define CLPOOL_MAX_CHECKS 16

typedef enum clpool_verdict {
    CLPOOL_VERDICT_SKIPPED = 0, /* it does not apply, or an earlier failure is in its way */
    CLPOOL_VERDICT_PASSED = 1,
    CLPOOL_VERDICT_FAILED = 2,
    CLPOOL_VERDICT_INCONCLUSIVE = 3, /* kinks, rounding or NaN hide the derivative */
} clpool_verdict;

typedef enum clpool_layer_pass {
    CLPOOL_PASS_FORWARD = 0,
    CLPOOL_PASS_BACKWARD = 1,
    CLPOOL_PASS_DOUBLE_BACKWARD = 2,
    CLPOOL_PASS_INFERENCE = 3,
} clpool_layer_pass;

/* The arrays of a clpool_layer_call. */
typedef enum clpool_layer_role {
    CLPOOL_ROLE_X = 0,
    CLPOOL_ROLE_Y = 1,
    CLPOOL_ROLE_GY = 2,
    CLPOOL_ROLE_GX = 3,
    CLPOOL_ROLE_GGX = 4,
    CLPOOL_ROLE_GGY = 5,
    CLPOOL_ROLE_HX = 6,
} clpool_layer_role;

/* The outcome of one check. `pass` to `actual` describe its first failure. */
typedef struct clpool_check_result {
    clpool_verdict verdict;
    clpool_layer_pass pass;
    clpool_layer_role role;
    int tensor; /* a position in that role's array, or -1 if it is not known */
    /* The first wrong element, if `has_element`. A gradient that is only slightly wrong in many
     * elements may have none that can be told from rounding. */
    int64_t element[CLPOOL_MAX_RANK];
    double expected, actual; /* NaN where there is no such number */
    /* For a derivative that passed: the relative error of a whole gradient that would have been
     * caught, for the input where that is largest. */
    double resolution;
    char message[512]; /* one line: what is wrong and where, or why it was skipped */
    bool has_element;
    bool reserved_flags[7];
    int64_t reserved[8];
} clpool_check_result;

typedef struct clpool_check_report {
    clpool_check_result results[CLPOOL_MAX_CHECKS]; /* by clpool_check */
    int64_t calls;                                  /* of all callbacks together */
    bool passed;                                    /* no check failed or was inconclusive */
    bool reserved_flags[7];
    int64_t reserved[8];
} clpool_check_report;

/* Runs every check and blocks until done. CLPOOL_OK means that there is a report, not that the
 * layer passed. `options` may be NULL. */
CLPOOL_API clpool_status clpool_check_layer(clpool_runtime *runtime, const clpool_layer *layer,
                                            const clpool_check_options *options,
                                            clpool_check_report *report);

/* Writes a line per check as snprintf() would: cut to `size` bytes, which may be 0, and returning
 * the length of the whole. CLPOOL_CHECK_REPORT_TEXT_SIZE is always enough. */
#define CLPOOL_CHECK_REPORT_TEXT_SIZE 10240
CLPOOL_API size_t clpool_format_check_report(const clpool_check_report *report, char *text,
                                             size_t size);

/* Lower-case names ("second-order", "passed"), or NULL past the last. */
CLPOOL_API const char *clpool_check_name(clpool_check check);
CLPOOL_API const char *clpool_verdict_name(clpool_verdict verdict);

CLPOOL_END_DECLS

#endif
