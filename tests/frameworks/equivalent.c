/* Known answers of clpool_pytorch_equivalent(): of many right ones, it should give the plainest. */
#include "frameworks/host.h"

#define LINE(k, s) .rank = 1, .size = {k}, .stride = {s}
#define SQUARE(k, s) .rank = 2, .size = {k, k}, .stride = {s, s}
#define FOUND_LINE(k, s, p) LINE(k, s), .dilation = {1}, .pad_low = {p}, .pad_high = {p}
#define FOUND_SQUARE(k, s, p)                                                                      \
    SQUARE(k, s), .dilation = {1, 1}, .pad_low = {p, p}, .pad_high = {p, p}
#define SAME .padding = CLPOOL_PAD_SAME
#define UP .rounding = CLPOOL_ROUND_UP
#define REAL .divisor_rule = CLPOOL_DIVIDE_REAL
#define ADAPTIVE(output) .rank = 1, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {output}

static const struct {
    clpool_pool_kind kind;
    int64_t input[2];
    clpool_window asked, found;
} found[] = {
    {CLPOOL_POOL_MAX, {5}, {LINE(3, 2), SAME}, {FOUND_LINE(3, 2, 1)}},
    {CLPOOL_POOL_MAX, {50, 32}, {SQUARE(3, 2), SAME}, {FOUND_SQUARE(3, 2, 0), UP}},
    {CLPOOL_POOL_MAX, {CLPOOL_MAX_EXTENT}, {LINE(3, 2), SAME}, {FOUND_LINE(3, 2, 0), UP}},
    {CLPOOL_POOL_AVG, {7, 7}, {SQUARE(3, 1), SAME, REAL}, {FOUND_SQUARE(3, 1, 1), REAL}},
    {CLPOOL_POOL_AVG, {5, 5}, {SQUARE(2, 2), SAME}, {FOUND_SQUARE(2, 2, 0), UP, .divisor = 4}},
    {CLPOOL_POOL_SUM, {8, 8}, {SQUARE(2, 2)}, {FOUND_SQUARE(2, 2, 0), .divisor = 1}},
    {CLPOOL_POOL_LP, {6}, {ADAPTIVE(2)}, {FOUND_LINE(3, 3, 0)}},
    {CLPOOL_POOL_AVG, {9}, {.rank = 1, .placement = CLPOOL_GLOBAL}, {ADAPTIVE(1)}},
    {CLPOOL_POOL_MAX,
     {4},
     {LINE(2, 2), .pad_high = {1}, .nan_rule = CLPOOL_NAN_SKIP},
     {FOUND_LINE(2, 2, 0)}},
    /* One window of Theano's over a short input. */
    {CLPOOL_POOL_MAX,
     {2},
     {LINE(5, 1), UP, .ceil_rule = CLPOOL_CEIL_AT_LEAST_ONE},
     {FOUND_LINE(2, 2, 0)}},
};

START_TEST(the_plainest_settings_are_found) {
    clpool_window settings;
    ck_assert_ok(
        clpool_pytorch_equivalent(found[_i].kind, &found[_i].asked, found[_i].input, &settings));
    ck_assert_mem_eq(&settings, &found[_i].found, sizeof settings);
}
END_TEST

static const struct {
    clpool_pool_kind kind;
    int64_t input[2];
    clpool_window asked;
    const char *reason;
} missing[] = {
    {CLPOOL_POOL_MAX, {13}, {LINE(2, 1), SAME}, "same cells in the windows of pooled axis 0"},
    {CLPOOL_POOL_MAX, {CLPOOL_MAX_EXTENT}, {LINE(2, 1), SAME}, "same cells in the windows"},
    {CLPOOL_POOL_MAX, {20}, {LINE(3, 1), .dilation = {2}, SAME}, "same cells in the windows"},
    {CLPOOL_POOL_MAX, {9, 9}, {SQUARE(2, 2), .pad_high = {1, 0}}, "one axis needs ceil_mode"},
    {CLPOOL_POOL_MAX, {4}, {LINE(1, 2), UP, .ceil_rule = CLPOOL_CEIL_KEEP}, "no real cell"},
    {CLPOOL_POOL_MAX, {2}, {LINE(3, 1), .empty_rule = CLPOOL_EMPTY_ALLOW}, "no outputs"},
    {CLPOOL_POOL_SUM, {8}, {LINE(2, 2)}, "1-D layers have no divisor_override"},
    {CLPOOL_POOL_LP, {8}, {LINE(2, 2), .lp_rule = CLPOOL_LP_NORM}, "not |x|"},
};

START_TEST(the_reason_is_given_when_there_are_none) {
    clpool_window settings;
    check_failure(clpool_pytorch_equivalent(missing[_i].kind, &missing[_i].asked, missing[_i].input,
                                            &settings),
                  CLPOOL_UNSUPPORTED, missing[_i].reason);
}
END_TEST

START_TEST(a_search_without_end_gives_up_and_does_not_say_no) {
    const int64_t huge = (int64_t)1 << 30;
    clpool_window asked = {LINE(4 * huge, 1), .pad_low = {3 * huge}, .pad_high = {3 * huge}},
                  settings;
    check_failure(clpool_pytorch_equivalent(CLPOOL_POOL_MAX, &asked, &huge, &settings),
                  CLPOOL_TOO_LARGE, "too many");
}
END_TEST

START_TEST(the_answer_may_replace_the_question_but_needs_a_place) {
    clpool_window window = found[0].asked;
    check_failure(clpool_pytorch_equivalent(CLPOOL_POOL_MAX, &window, found[0].input, NULL),
                  CLPOOL_INVALID_ARGUMENT, "equivalent is NULL");
    ck_assert_ok(clpool_pytorch_equivalent(CLPOOL_POOL_MAX, &window, found[0].input, &window));
    ck_assert_mem_eq(&window, &found[0].found, sizeof window);
}
END_TEST

void add_equivalent_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_plainest_settings_are_found, 0, COUNT(found));
    tcase_add_loop_test(tests, the_reason_is_given_when_there_are_none, 0, COUNT(missing));
    tcase_add_test(tests, a_search_without_end_gives_up_and_does_not_say_no);
    tcase_add_test(tests, the_answer_may_replace_the_question_but_needs_a_place);
}
