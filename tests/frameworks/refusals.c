/* Which windows each framework's own layer takes. */
#include "frameworks/host.h"

#define PADS(low, high) .pad_low = {low}, .pad_high = {high}
#define UP .rounding = CLPOOL_ROUND_UP

/* The window describes the first axis; the others pool single cells. Each has 6. */
static const struct {
    clpool_framework framework;
    clpool_pool_kind kind;
    clpool_window window;
    const char *refusal;
} layers[] = {
    {CLPOOL_PYTORCH, CLPOOL_POOL_MAX, {.rank = 1, .size = {4}, PADS(2, 2)}, NULL},
    {CLPOOL_PYTORCH,
     CLPOOL_POOL_MAX,
     {.rank = 1, .size = {3}, .dilation = {2}, PADS(2, 2)},
     "PyTorch's 1-D max pooling needs padding of at most half the window's size, but pooled axis 0 "
     "has length 6, a window of 3 and padding 2+2"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_MAX, {.rank = 2, .size = {3}, PADS(0, 1)}, "differs between"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_MAX, {.rank = 2, .size = {3}, .padding = CLPOOL_PAD_SAME}, "same"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_MAX, {.rank = 1, .size = {7}}, "room for one window"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_AVG, {.rank = 2, .size = {2}, .dilation = {2}}, "no dilation"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_AVG, {.rank = 2, .size = {2}, .divisor = -3}, NULL},
    {CLPOOL_PYTORCH, CLPOOL_POOL_AVG, {.rank = 1, .size = {2}, .divisor = 3}, "custom divisor"},
    {CLPOOL_PYTORCH,
     CLPOOL_POOL_AVG,
     {.rank = 2, .placement = CLPOOL_GLOBAL, .divisor = 3},
     "global"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_AVG, {.rank = 2, .size = {7}, PADS(1, 1)}, NULL},
    {CLPOOL_PYTORCH, CLPOOL_POOL_AVG, {.rank = 3, .size = {7}, PADS(1, 1)}, "unpadded input"},
    {CLPOOL_PYTORCH, CLPOOL_POOL_LP, {.rank = 2, .size = {3}, PADS(1, 1)}, "no explicit padding"},
    {CLPOOL_TORCH7, CLPOOL_POOL_MAX, {.rank = 2, .size = {3}, PADS(2, 2)}, "at most half"},
    {CLPOOL_TORCH7, CLPOOL_POOL_MAX, {.rank = 3, .size = {2}}, "covers no 3-D max pooling"},
    {CLPOOL_THEANO, CLPOOL_POOL_SUM, {.rank = 2, .size = {3}, PADS(2, 2)}, NULL},
    {CLPOOL_THEANO, CLPOOL_POOL_MAX, {.rank = 2, .size = {3}, PADS(3, 3)}, "below the window's"},
    {CLPOOL_THEANO, CLPOOL_POOL_MAX, {.rank = 2, .size = {3}, PADS(1, 1), UP}, "ignore_border"},
    {CLPOOL_THEANO, CLPOOL_POOL_MAX, {.rank = 2, .size = {30}}, NULL},
    {CLPOOL_MINDSPORE, CLPOOL_POOL_MAX, {.rank = 2, .size = {9}, .padding = CLPOOL_PAD_SAME}, NULL},
    {CLPOOL_MINDSPORE, CLPOOL_POOL_AVG, {.rank = 2, .size = {3}, PADS(1, 1)}, "use pytorch"},
    {CLPOOL_TENSORFLOW, CLPOOL_POOL_MAX, {.rank = 2, .size = {3}, PADS(2, 0)}, NULL},
    {CLPOOL_TENSORFLOW, CLPOOL_POOL_AVG, {.rank = 2, .size = {3}, PADS(1, 1)}, "explicit padding"},
    {CLPOOL_TENSORFLOW, CLPOOL_POOL_MAX, {.rank = 2, .size = {2}, UP}, "no rounding up"},
    {CLPOOL_TENSORFLOW, CLPOOL_POOL_AVG, {.rank = 2, .size = {9}, .stride = {2}}, NULL},
    {CLPOOL_TENSORFLOW, CLPOOL_POOL_AVG, {.rank = 2, .size = {10}, .stride = {2}}, "two strides"},
    {CLPOOL_CHAINER, CLPOOL_POOL_MAX, {.rank = 2, .size = {2}, PADS(5, 5)}, NULL},
    {CLPOOL_CHAINER, CLPOOL_POOL_AVG, {.rank = 2, .size = {2}, UP}, "no rounding up"},
    {CLPOOL_ONNX, CLPOOL_POOL_LP, {.rank = 3, .size = {2}, .padding = CLPOOL_PAD_SAME_LOWER}, NULL},
    {CLPOOL_ONNX, CLPOOL_POOL_MAX, {.rank = 2, .size = {2}, PADS(0, 2)}, "below the window's"},
    {CLPOOL_ONNX, CLPOOL_POOL_AVG, {.rank = 2, .placement = CLPOOL_ADAPTIVE}, "no adaptive"},
};

static const int64_t input[] = {6, 6, 6};

START_TEST(a_framework_takes_its_own_windows_and_says_why_not_others) {
    clpool_window window = layers[_i].window;
    for (int axis = 1; axis < window.rank && window.placement == CLPOOL_SLIDING; axis++)
        window.size[axis] = 1;
    window.empty_rule = CLPOOL_EMPTY_ALLOW;
    clpool_status status =
        clpool_framework_accepts(layers[_i].framework, layers[_i].kind, &window, input);
    if (layers[_i].refusal)
        check_failure(status, CLPOOL_UNSUPPORTED, layers[_i].refusal);
    else
        ck_assert_ok(status);
}
END_TEST

START_TEST(another_rule_for_the_last_window_is_refused_only_where_it_shows) {
    clpool_window window = {
        .rank = 1, .size = {1}, .stride = {2}, UP, .ceil_rule = CLPOOL_CEIL_KEEP};
    check_failure(clpool_framework_accepts(CLPOOL_PYTORCH, CLPOOL_POOL_MAX, &window, input),
                  CLPOOL_UNSUPPORTED, "gives 3 outputs on pooled axis 0, not 4");
    ck_assert_ok(
        clpool_framework_accepts(CLPOOL_PYTORCH, CLPOOL_POOL_MAX, &window, (int64_t[]){7}));
}
END_TEST

START_TEST(a_bad_window_is_an_error_and_not_a_refusal) {
    clpool_window window = {.rank = 1, .size = {-2}};
    check_failure(clpool_framework_accepts(CLPOOL_ONNX, CLPOOL_POOL_MAX, &window, input),
                  CLPOOL_INVALID_ARGUMENT, "-2");
    check_failure(clpool_framework_accepts(CLPOOL_ONNX, CLPOOL_POOL_MAX, NULL, input),
                  CLPOOL_INVALID_ARGUMENT, "NULL");
}
END_TEST

void add_refusal_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_framework_takes_its_own_windows_and_says_why_not_others, 0,
                        COUNT(layers));
    tcase_add_test(tests, another_rule_for_the_last_window_is_refused_only_where_it_shows);
    tcase_add_test(tests, a_bad_window_is_an_error_and_not_a_refusal);
}
