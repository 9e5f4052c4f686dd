/* Bad calls of the layers between the pools are refused with their cause, and launch nothing. */
#include "support/device.h"

#include <clpool/clpool.h>
#include <math.h>

static clpool_tensor memory;
static int64_t used;

/* Each has a place of its own in one buffer. */
static const clpool_tensor *place(clpool_tensor *t) {
    t->buffer = memory.buffer;
    t->offset = (used += 64) * 8 / (int64_t)clpool_dtype_size(t->dtype);
    return t;
}

#define OF(type, ...)                                                                              \
    place((clpool_tensor[]){clpool_tensor_dense(NULL, CLPOOL_##type, CLPOOL_CHANNELS_FIRST,        \
                                                sizeof((int64_t[]){__VA_ARGS__}) / 8,              \
                                                (int64_t[]){__VA_ARGS__})})
#define F(...) OF(FLOAT32, __VA_ARGS__)
#define I(...) OF(INT32, __VA_ARGS__)
#define REFUSED(status, quoted, function, ...)                                                     \
    ck_assert_refused(clpool_##function(test_runtime(), __VA_ARGS__, NULL), CLPOOL_##status, quoted)
#define PAIR(a, b) (clpool_operand[]){{.tensor = (a)}, {.tensor = (b)}}, 2

static void allocate(void) {
    memory =
        clpool_tensor_dense(NULL, CLPOOL_INT64, CLPOOL_CHANNELS_FIRST, 1, (int64_t[]){1 << 14});
    used = 0;
    ck_assert_ok(clpool_allocate(test_runtime(), &memory));
}

static void release(void) {
    clpool_release(&memory);
    ck_assert_int_eq(test_launches(), 0);
}

START_TEST(elementwise_and_reductions) {
    REFUSED(INVALID_ARGUMENT, "no function number 999", elementwise, 999, PAIR(F(2), F(2)), F(2));
    REFUSED(INVALID_ARGUMENT, "EXP takes 1 operands", elementwise, CLPOOL_FN_EXP, PAIR(F(2), F(2)),
            F(2));
    REFUSED(SHAPE_MISMATCH, "b is 3, which does not broadcast to 3x2", elementwise, CLPOOL_FN_ADD,
            PAIR(F(2), F(3)), F(3, 2));
    REFUSED(TYPE_MISMATCH, "DIVIDE needs floating point", elementwise, CLPOOL_FN_DIVIDE,
            PAIR(I(2), I(2)), I(2));
    REFUSED(TYPE_MISMATCH, "only integers", elementwise, CLPOOL_FN_BIT_OR, PAIR(F(2), I(2)), I(2));
    clpool_tensor x = *F(4), shifted = x;
    shifted.offset++;
    REFUSED(OVERLAP, "not the very same view", elementwise, CLPOOL_FN_ADD, PAIR(&x, F(4)),
            &shifted);
    clpool_reduction highest = {CLPOOL_REDUCE_MAX, .axes = 2},
                     mean = {CLPOOL_REDUCE_MEAN, .axes = 2};
    REFUSED(INVALID_ARGUMENT, "is NULL", reduce, NULL, F(2, 3), F(2), NULL);
    REFUSED(SHAPE_MISMATCH, "y is 3, but must be 2", reduce, &mean, F(2, 3), F(3), NULL);
    REFUSED(INVALID_ARGUMENT, "has indices", reduce, &mean, F(2, 3), F(2), I(2));
    REFUSED(TYPE_MISMATCH, "needs floating point", reduce, &mean, I(2, 3), I(2), NULL);
    REFUSED(SHAPE_MISMATCH, "no extreme", reduce, &highest, F(2, 0), F(2), NULL);
    REFUSED(TYPE_MISMATCH, "int32 or int64", reduce, &highest, F(2, 3), NULL, F(2));
}
END_TEST

START_TEST(norms_and_losses) {
    clpool_norm training = {.training = true}, inference = {0}, threes = {.groups = 3};
    REFUSED(INVALID_ARGUMENT, "not training", batch_norm, &inference, F(2, 3), NULL, NULL, NULL,
            NULL, F(2, 3), NULL, NULL);
    REFUSED(SHAPE_MISMATCH, "one value", batch_norm, &training, F(1, 3), NULL, NULL, F(3), F(3),
            F(1, 3), NULL, NULL);
    REFUSED(SHAPE_MISMATCH, "weight is 2, but must be 3", batch_norm, &training, F(2, 3), F(2),
            NULL, NULL, NULL, F(2, 3), NULL, NULL);
    REFUSED(INVALID_ARGUMENT, "only one of mean and rstd", batch_norm, &training, F(2, 3), NULL,
            NULL, NULL, NULL, F(2, 3), F(3), NULL);
    REFUSED(TYPE_MISMATCH, "rstd is float16", batch_norm, &training, F(2, 3), NULL, NULL, NULL,
            NULL, F(2, 3), F(3), OF(FLOAT16, 3));
    REFUSED(SHAPE_MISMATCH, "3 groups do not divide", group_norm, &threes, F(2, 4), NULL, NULL,
            F(2, 4), NULL, NULL);
    REFUSED(INVALID_ARGUMENT, "eps is -1", group_norm, &(clpool_norm){.eps = -1}, F(2, 4), NULL,
            NULL, F(2, 4), NULL, NULL);
    REFUSED(TOO_LARGE, "1 to 2^24", cross_entropy, &(clpool_loss){0}, F(1, (1 << 24) + 1), I(1),
            NULL, F(1), NULL);
    REFUSED(INVALID_ARGUMENT, "the axis is -3", softmax, -3, F(2, 3), F(2, 3));
    REFUSED(TYPE_MISMATCH, "x is int32", log_softmax, 0, I(2), F(2));
    REFUSED(SHAPE_MISMATCH, "target is 3, but must be 2", cross_entropy, &(clpool_loss){0}, F(2, 3),
            I(3), NULL, F(1), NULL);
    REFUSED(SHAPE_MISMATCH, "a single number", cross_entropy, &(clpool_loss){0}, F(2, 3), I(2),
            NULL, F(2), NULL);
}
END_TEST

START_TEST(statistics_that_cannot_be_read_back) {
    clpool_tensor mean = *F(4), rstd = *F(4);
    mean.buffer = clCreateBuffer(clpool_runtime_context(test_runtime()), CL_MEM_WRITE_ONLY, 1 << 12,
                                 NULL, NULL);
    REFUSED(INVALID_ARGUMENT, "CL_MEM_WRITE_ONLY", batch_norm, &(clpool_norm){.training = true},
            F(2, 4, 3), NULL, NULL, NULL, NULL, F(2, 4, 3), &mean, &rstd);
    clpool_release(&mean);
}
END_TEST

START_TEST(products_and_resampling) {
    REFUSED(SHAPE_MISMATCH, "a is 2x3 and b is 4x5", matmul, F(2, 3), F(4, 5), NULL, F(2, 5));
    REFUSED(SHAPE_MISMATCH, "a is 3x2x3", matmul, F(3, 2, 3), F(3, 5), NULL, F(2, 2, 5));
    REFUSED(SHAPE_MISMATCH, "bias is 2", matmul, F(2, 3), F(3, 5), F(2), F(2, 5));
    REFUSED(TYPE_MISMATCH, "b is float16", matmul, F(2, 3), OF(FLOAT16, 3, 5), NULL, F(2, 5));
    const clpool_tensor *cube = F(1 << 18, 1 << 18, 1 << 18);
    REFUSED(TOO_LARGE, "more than 2^58 terms", matmul, cube, cube, NULL, cube);
    const clpool_tensor *square = F(3, 3);
    REFUSED(OVERLAP, "the output c overlaps a", matmul, square, F(3, 3), NULL, square);
    clpool_resizing linear = {.mode = CLPOOL_LINEAR}, aligned = {.align_corners = true};
    REFUSED(TYPE_MISMATCH, "floating-point", resize, &linear, I(1, 1, 2), I(1, 1, 4));
    REFUSED(SHAPE_MISMATCH, "the same N x C", resize, &linear, F(1, 2, 2), F(1, 1, 4));
    REFUSED(SHAPE_MISMATCH, "no cell to make 4 from", resize, &linear, F(1, 1, 0), F(1, 1, 4));
    REFUSED(INVALID_ARGUMENT, "only for linear", resize, &aligned, F(1, 1, 2), F(1, 1, 4));
    clpool_border reflect = {.mode = CLPOOL_BORDER_REFLECT},
                  circular = {.mode = CLPOOL_BORDER_CIRCULAR};
    REFUSED(SHAPE_MISMATCH, "too few to reflect 2", pad, &reflect, F(1, 1, 2), F(1, 1, 4));
    REFUSED(SHAPE_MISMATCH, "borders of 0 and 3", pad_backward, &circular, F(1, 1, 5), F(1, 1, 2));
    REFUSED(INVALID_ARGUMENT, "0.5, which int32 does not hold", pad, &(clpool_border){.value = 0.5},
            I(1, 1, 2), I(1, 1, 4));
    REFUSED(TOO_LARGE, "over 2^24 cells", resize, &linear, F(1, 1, 2), F(1, 1, (1 << 24) + 1));
    REFUSED(SHAPE_MISMATCH, "does not fit in x", gather, 1, F(2, 3), I(3, 3), F(3, 3));
    REFUSED(TYPE_MISMATCH, "indices is float32", gather, 1, F(2, 3), F(2, 3), F(2, 3));
}
END_TEST

START_TEST(random_numbers_and_optimizers) {
    clpool_random stream = {0};
    REFUSED(INVALID_ARGUMENT, "no finite range", uniform, &stream, 1, 0, F(2));
    REFUSED(INVALID_ARGUMENT, "no finite range", uniform, &stream, -3e38, 3e38, F(2));
    REFUSED(INVALID_ARGUMENT, "the deviation is nan", normal, &stream, 0, NAN, F(2));
    REFUSED(INVALID_ARGUMENT, "p is 1.5", dropout, &stream, 1.5, F(2), F(2), NULL);
    clpool_optimizer plain = {.step = 1}, heavy = {.step = 1, .momentum = 0.9};
    clpool_parameter two[] = {{F(2), .gradient = F(2)}, {F(3), .gradient = F(2)}};
    REFUSED(SHAPE_MISMATCH, "in entry 1 of the list, gradient is 2, but must be 3", sgd, &plain,
            two, 2);
    REFUSED(INVALID_ARGUMENT, "a mean is NULL", sgd, &heavy, two, 1);
    REFUSED(INVALID_ARGUMENT, "mean is NULL", adam, &plain, two, 1);
    REFUSED(INVALID_ARGUMENT, "counts from 1", adam, &(clpool_optimizer){0}, two, 1);
    REFUSED(TOO_LARGE, "4097 parameters", sgd, &plain, two, CLPOOL_MAX_PARAMETERS + 1);
    two[1] = two[0];
    REFUSED(OVERLAP, "overlaps value", sgd, &plain, two, 2);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_checked_fixture(tests, allocate, release);
    tcase_add_test(tests, elementwise_and_reductions);
    tcase_add_test(tests, norms_and_losses);
    tcase_add_test(tests, statistics_that_cannot_be_read_back);
    tcase_add_test(tests, products_and_resampling);
    tcase_add_test(tests, random_numbers_and_optimizers);
    return run_tests("layers_refusals", tests);
}
