/* A matrix product is a convolution with one tap, whose weights are the smaller matrix, since those
 * are packed. Where each product of a batch has its own two, a few large ones are a call each, and
 * any others are a loop. */
#include <clpool/matmul.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "ops/conv/family.h"
#include "ops/loop/products.h"
#include "runtime/driver.h"

#include <stdlib.h>

enum {
    A,
    B,
    C,
    RESIDUAL,
    BIAS,
    MATRICES,
    MOST_CALLS = 4096,
    LEAST_TERMS = 1 << 18 /* of a product that repays a call */
};

#define SHAPE(t) clp_shape_text((t)->rank, (t)->shape).text

static const char *const names[MATRICES] = {"a", "b", "c", "residual", "bias"};

/* As B x rows x columns, with the stride 0 where it broadcasts. */
static clpool_tensor batched(const clpool_tensor *t, int64_t batch, int64_t rows) {
    clpool_tensor view = {t->buffer, t->dtype, 3, t->offset, .shape = {batch, rows}};
    for (int back = 1; back <= t->rank; back++)
        view.strides[3 - back] = t->shape[t->rank - back] > 1 ? t->strides[t->rank - back] : 0;
    view.shape[2] = t->shape[t->rank - 1];
    return view;
}

static clpool_status check_matrix(const clpool_tensor *const *t, int i) {
    CLP_TRY(clp_check_operand(names[i], t[i], i == C));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL has just been refused
    if (!clp_is_float(t[i]->dtype) || t[i]->dtype != t[A]->dtype)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but all must have one floating-point type",
                        names[i], clpool_dtype_name(t[i]->dtype));
    if (i == BIAS ? t[i]->rank != 1 : t[i]->rank < 2 || t[i]->rank > 3)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s has %d axes, but must have %s", names[i],
                        t[i]->rank, i == BIAS ? "1" : "2 or 3");
    return CLPOOL_OK;
}

/* Gives all that are there as B x M x K, B x K x N and B x M x N. */
static clpool_status view_matrices(const clpool_tensor *const *t, clpool_tensor *views) {
    for (int i = 0; i < MATRICES; i++)
        CLP_TRY(t[i] || i <= C ? check_matrix(t, i) : CLPOOL_OK);
    const int64_t *a = t[A]->shape + t[A]->rank - 2, *b = t[B]->shape + t[B]->rank - 2,
                  *c = t[C]->shape + t[C]->rank - 2;
    int64_t batch = t[C]->rank == 3 ? c[-1] : 1;
    bool fits = a[0] == c[0] && a[1] == b[0] && b[1] == c[1];
    for (int i = A; i <= B; i++)
        fits &= t[i]->rank == 2 || *t[i]->shape == 1 || *t[i]->shape == batch;
    if (!fits)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "a is %s and b is %s, whose product is not c's %s",
                        SHAPE(t[A]), SHAPE(t[B]), SHAPE(t[C]));
    if ((t[BIAS] && *t[BIAS]->shape != c[1]) ||
        (t[RESIDUAL] && !clp_same_shape(t[RESIDUAL], t[C]))) {
        int wrong = t[BIAS] && *t[BIAS]->shape != c[1] ? BIAS : RESIDUAL;
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but c is %s", names[wrong],
                        SHAPE(t[wrong]), SHAPE(t[C]));
    }
    for (int i = 0; i < MATRICES; i++)
        views[i] = t[i] ? batched(t[i], batch, i == B ? b[0] : c[0]) : (clpool_tensor){0};
    return CLPOOL_OK;
}

static clpool_tensor with_axes(const clpool_tensor *t, int first, int second, int third) {
    return (clpool_tensor){t->buffer,
                           t->dtype,
                           t->rank,
                           t->offset,
                           .shape = {t->shape[first], t->shape[second], t->shape[third]},
                           .strides = {t->strides[first], t->strides[second], t->strides[third]}};
}

/* The convolution of `count` products from `first` on, which share a if `weighs_by_a`, and else b.
 * Then c's channels are its rows, so a bias along its columns is a residual. */
static clp_call pose_call(const clpool_tensor *views, int64_t first, int64_t count,
                          bool weighs_by_a, clpool_tensor *posed) {
    static const clp_attrs attrs = {{.rank = 1}, 1, true};
    clpool_tensor part[MATRICES];
    for (int i = 0; i < MATRICES; i++) {
        part[i] = weighs_by_a ? views[i] : with_axes(&views[i], 0, 2, 1);
        part[i].offset += first * part[i].strides[0];
        part[i].shape[0] = i == (weighs_by_a ? A : B) ? 1 : count;
    }
    posed[CLP_CONV_X] = part[weighs_by_a ? B : A];
    posed[CLP_CONV_Y] = part[C];
    posed[CLP_CONV_W] = with_axes(&part[weighs_by_a ? A : B], 1, 2, 0);
    posed[CLP_CONV_B] = with_axes(&part[BIAS], 1, 0, 2);
    posed[CLP_CONV_B].rank = part[BIAS].rank && !weighs_by_a;
    posed[CLP_CONV_RESIDUAL] = part[weighs_by_a && part[BIAS].rank ? BIAS : RESIDUAL];
    clp_call call = {.op = clp_matmul_op(weighs_by_a), .attrs = &attrs};
    for (int role = 0; role < CLP_CONV_ROLES; role++)
        call.tensors[role] = posed[role].rank ? &posed[role] : NULL;
    return call;
}

static clpool_status convolve(clpool_runtime *runtime, const clpool_tensor *views, bool weighs_by_a,
                              int64_t count, const clpool_epilogue *epilogue,
                              const clpool_launch *launch) {
    clp_call *calls =
        malloc((size_t)count * (sizeof *calls + CLP_CONV_ROLES * sizeof(clpool_tensor)));
    if (!calls)
        return clp_blame("matmul", CLP_OUT_OF_HOST_MEMORY());
    for (int64_t i = 0; i < count; i++) {
        calls[i] = pose_call(views, i, views[C].shape[0] / count, weighs_by_a,
                             (clpool_tensor *)(calls + count) + i * CLP_CONV_ROLES);
        calls[i].epilogue = *epilogue;
    }
    clpool_status status = clp_execute(runtime, calls, (size_t)count, launch);
    free(calls);
    return status;
}

clpool_status clpool_matmul(clpool_runtime *runtime, const clpool_tensor *a, const clpool_tensor *b,
                            const clpool_tensor *bias, const clpool_tensor *c,
                            const clpool_launch *launch) {
    clpool_launch plain = launch ? *launch : (clpool_launch){0};
    clp_call fused = {.op = clp_matmul_op(false)};
    CLP_TRY(clp_blame("matmul", plain.epilogue ? clp_add_epilogue(&fused, &plain) : CLPOOL_OK));
    plain.epilogue = NULL;
    clpool_tensor views[MATRICES] = {0};
    CLP_TRY(clp_blame(
        "matmul",
        view_matrices((const clpool_tensor *[]){a, b, c, fused.epilogue.residual, bias}, views)));

    int64_t batch = views[C].shape[0], rows = views[C].shape[1], columns = views[C].shape[2];
    bool can_weigh_by_a = !bias || !(fused.epilogue.residual || plain.accumulate);
    bool shares_a = can_weigh_by_a && views[A].strides[0] == 0, shares_b = views[B].strides[0] == 0;
    bool a_is_smaller = can_weigh_by_a && rows < columns;
    double terms = (double)rows * (double)columns * (double)views[A].shape[2];
    if (batch > 0 && (shares_a || shares_b))
        return convolve(runtime, views, shares_a && (!shares_b || a_is_smaller), 1, &fused.epilogue,
                        &plain);
    if (batch > 0 && batch <= MOST_CALLS && terms >= LEAST_TERMS)
        return convolve(runtime, views, a_is_smaller, batch, &fused.epilogue, &plain);
    const clpool_tensor *residual = plain.accumulate          ? &views[C]
                                    : fused.epilogue.residual ? &views[RESIDUAL]
                                                              : NULL;
    plain.accumulate = false;
    return clp_loop_products(runtime, &views[A], &views[B], bias, residual, &views[C],
                             &fused.epilogue, &plain);
}
