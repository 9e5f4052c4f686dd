/* The known answers of the general program: the same formulas, run on the host in doubles. */
#include "ops/loop/problem.h"
#include "runtime/driver.h"

#include <math.h>
#include <stdlib.h>

typedef double values;
typedef int64_t ints, longs;
typedef uint32_t words;
typedef uint64_t counters;

#define uint uint32_t
#define ulong uint64_t
#define INLINE static inline
#define IS_FLOAT 1
#define ON_CPU 1
#define VALUE double
#define VALUE_BYTES 8
#define LANE_INT int64_t
#define LOWEST (-INFINITY)
#define VALUES(number) ((double)(number))
#define INTS(number) ((int64_t)(number))
#define CONSTANT(number) (number)
#define CONVERT(type, v) ((type)(v))
#define AS_UNSIGNED(v) ((uint64_t)(v))
#define AS_WHOLE(v) ((int64_t)(v))
#define REAL(number) ((number).single)
#define ABOVE(a, b) ((a) > (b))
#define AT_LEAST(a, b) ((a) >= (b))
#define EQUAL(a, b) ((a) == (b))
#define ACTIVATION_OF(k) ACTIVATION_NONE /* which the engine applies */
#define activate_as(kind, v, slope, high)                                                          \
    clp_activate(&(clpool_epilogue){kind, .alpha = (slope)}, v)
#define clamped(v, low, high) fmin(fmax(v, low), high)
#define exponential exp
#define exponential_less_one expm1
#define sigmoid(x) (1 / (1 + exp(-(x))))
#define normal_cdf(x) (erfc(-(x) / sqrt(2)) / 2)
#define raised pow

/* The formulas' conversions are those that OpenCL C makes by itself. */
#pragma GCC diagnostic ignored "-Wconversion"
#include "loop/reductions.h"

/* A tensor's elements by its number, and then the scratch memory. */
typedef struct memory {
    double *elements[CLP_LIST + 1];
    bool of_integers;
} memory;

static int64_t whole_of(double value) {
    return fabs(value) < 0x1p63 ? (int64_t)value : INT64_MIN;
}

static double *element_at(const memory *m, const clp_slot *slot, int64_t at) {
    return &m->elements[slot->buffer == CLP_SCRATCH_BUFFER ? CLP_LIST : slot->buffer][at];
}

static void seek(const clp_loop *loop, int64_t result, int64_t term, int64_t *at) {
    for (int s = 0; s < SLOTS; s++)
        at[s] = loop->slots[s].offset;
    for (int axis = loop->shape.rank - 1; axis >= 0; axis--) {
        int64_t *number = loop->reduced & CLP_AXIS(axis) ? &term : &result,
                length = loop->shape.lengths[axis];
        for (int s = 0; s < SLOTS && length; s++)
            at[s] += *number % length * loop->slots[s].strides[axis];
        *number /= length ? length : 1;
    }
}

static void load(const memory *m, const clp_loop *loop, const clp_loop_arguments *k,
                 const int64_t *at, double *v) {
    for (int s = SLOTS - 1; s >= 0; s--) {
        const clp_slot *slot = &loop->slots[s];
        int64_t shift = s == 0 && loop->function == MAP_GATHER
                            ? whole_of(v[WHOLE_SLOT]) * loop->index_stride
                            : 0;
        v[s] = s >= loop->inputs || slot->type == A_ZERO ? 0
               : slot->type == A_ONE                     ? 1
               : slot->type == A_POSITION                ? (double)at[s]
               : slot->type != A_NUMBER                  ? *element_at(m, slot, at[s] + shift)
               : m->of_integers                          ? (double)WHOLE_NUMBER(s)
                                                         : REAL_NUMBER(s);
    }
}

static double converted(const memory *m, int type, double value) {
    if (clp_is_float((clpool_dtype)type))
        return value;
    int64_t whole = whole_of(value);
    if (type == CLPOOL_BOOL)
        return m->of_integers ? whole != 0 : value != 0;
    int spare = 64 - 8 * (int)clpool_dtype_size((clpool_dtype)type);
    uint64_t high = (uint64_t)whole << spare;
    return clp_is_unsigned((clpool_dtype)type) ? (double)(high >> spare)
                                               : (double)((int64_t)high >> spare);
}

static void store(const memory *m, const clp_loop *loop, const int64_t *at, const double *v) {
    for (int i = 0; i < loop->outputs; i++)
        if (loop->slots[OUT(i)].type != A_ZERO)
            *element_at(m, &loop->slots[OUT(i)], at[OUT(i)]) =
                converted(m, loop->slots[OUT(i)].type, v[OUT(i)]);
}

static void make_result(const memory *m, const clp_loop *loop, const clp_loop_arguments *k,
                        int64_t result) {
    int64_t at[SLOTS];
    double v[SLOTS];
    tally total, chunk;
    clear_tally(loop->function, &total, 0);
    clear_tally(loop->function, &chunk, 0);
    for (int64_t term = 0; term < k->terms && loop->function >= FIRST_REDUCTION; term++) {
        seek(loop, result, term, at);
        load(m, loop, k, at, v);
        add_term(loop->function, &chunk, v, whole_of(v[WHOLE_SLOT]), k);
        if (loop->function == SCATTER)
            *element_at(m, &loop->slots[OUT(0)],
                        at[OUT(0)] + whole_of(v[WHOLE_SLOT]) * loop->index_stride) += v[0];
    }
    seek(loop, result, 0, at);
    load(m, loop, k, at, v);
    if (loop->function < FIRST_REDUCTION) {
        apply(loop->function, v, whole_of(v[WHOLE_SLOT]), k);
    } else {
        join_tallies(loop->function, &total, &chunk);
        finish_tally(loop->function, &total, v, k);
    }
    if (loop->function == OF_ARGMAX || loop->function == OF_ARGMIN)
        v[OUT(1)] = (double)total.at;
    if (loop->function != SCATTER)
        store(m, loop, at, v);
}

clpool_status clp_answer_loops(const clp_call *call, size_t number, double *answer) {
    clp_loops loops;
    CLP_TRY(clp_describe_loops(call, NULL, &loops));
    int64_t starts[CLP_LIST + 1] = {0};
    for (size_t i = 0; i < CLP_LIST; i++)
        starts[i + 1] =
            starts[i] + (call->tensors[i] ? clpool_tensor_elements(call->tensors[i]) : 0);
    double *block = calloc((size_t)(starts[CLP_LIST] + loops.scratch_elements + 1), sizeof *block);
    if (!block)
        return CLP_OUT_OF_HOST_MEMORY();
    memory m = {.of_integers = loops.dtype == CLPOOL_INT64};
    for (size_t i = 0; i <= CLP_LIST; i++) {
        m.elements[i] = block + starts[i];
        if (i < CLP_LIST && clp_is_among(call, i, call->op->inputs))
            clp_draw_loops(call, NULL, i, m.elements[i]);
    }
    for (const clp_loop *loop = loops.each; loop < loops.each + loops.count; loop++) {
        clp_loop_arguments k = clp_pose_loop(loop, loops.dtype, (clp_setup){0}).arguments;
        k.scalars = *call->scalars;
        for (int64_t result = 0; !loop->skipped && result < k.results; result++)
            make_result(&m, loop, &k, result);
    }
    memcpy(answer, m.elements[number],
           (size_t)(starts[number + 1] - starts[number]) * sizeof *answer);
    free(block);
    return CLPOOL_OK;
}
