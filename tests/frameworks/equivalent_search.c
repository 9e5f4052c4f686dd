/* clpool_pytorch_equivalent() against trying every PyTorch setting with the reference's windows. */
#include <string.h>

#include "frameworks/host.h"
#include "reference/geometry.h"

/* Questions stay within the first three. Settings are tried well past what could answer them. */
enum {
    MOST_INPUT = 7,
    MOST_SIZE = 5,
    MOST_STRIDE = 4,
    TRIED_SIZE = 20,
    TRIED_STRIDE = 18,
    MOST_CELLS = MOST_INPUT * MOST_INPUT * MOST_INPUT,
    MOST_FITS = TRIED_SIZE * TRIED_STRIDE * TRIED_SIZE * MOST_INPUT,
};

typedef struct {
    clpool_pool_kind kind;
    int64_t input[CLPOOL_MAX_WINDOW_RANK];
    ref_geometry laid;
} question;

typedef struct {
    int64_t over, under;
} fraction;

/* What the sum of an output's cells, or of their powers, is multiplied by. */
static fraction weight(clpool_pool_kind kind, const ref_geometry *laid, int64_t output) {
    if (kind == CLPOOL_POOL_MAX || kind == CLPOOL_POOL_SUM)
        return (fraction){1, 1};
    int64_t divisor = kind == CLPOOL_POOL_AVG ? laid->window.divisor : 0;
    return (fraction){kind == CLPOOL_POOL_LP ? laid->slots : 1,
                      divisor ? divisor : ref_count_slots(laid, output, laid->window.divisor_rule)};
}

static bool same_cells(const ref_geometry *a, const ref_geometry *b) {
    for (int axis = 0; axis < a->window.rank; axis++)
        if (a->axes[axis].output != b->axes[axis].output)
            return false;
    for (int64_t output = 0; output < a->outputs; output++) {
        int64_t cells_a[MOST_CELLS], cells_b[MOST_CELLS];
        int64_t count = ref_window_cells(a, output, cells_a);
        if (count != ref_window_cells(b, output, cells_b) ||
            memcmp(cells_a, cells_b, (size_t)count * sizeof *cells_a) != 0)
            return false;
    }
    return true;
}

static clpool_pool_kind pytorch_kind(const question *asked) {
    return asked->kind == CLPOOL_POOL_SUM ? CLPOOL_POOL_AVG : asked->kind;
}

static bool same_weights(const question *asked, const ref_geometry *laid) {
    for (int64_t output = 0; output < asked->laid.outputs; output++) {
        fraction a = weight(asked->kind, &asked->laid, output);
        fraction b = weight(pytorch_kind(asked), laid, output);
        if (a.over * b.under != b.over * a.under)
            return false;
    }
    return true;
}

static bool pytorch_takes(const question *asked, const clpool_window *settings) {
    return clpool_framework_accepts(CLPOOL_PYTORCH, pytorch_kind(asked), settings, asked->input) ==
           CLPOOL_OK;
}

static bool answers(const question *asked, const clpool_window *settings) {
    ref_geometry laid = ref_lay_window(settings, asked->input, NULL);
    return laid.outputs == asked->laid.outputs && same_weights(asked, &laid) &&
           pytorch_takes(asked, settings) && same_cells(&asked->laid, &laid);
}

static void copy_axis(const clpool_window *from, int from_axis, clpool_window *to, int to_axis) {
    to->size[to_axis] = from->size[from_axis];
    to->stride[to_axis] = from->stride[from_axis];
    to->dilation[to_axis] = from->dilation[from_axis];
    to->pad_low[to_axis] = from->pad_low[from_axis];
    to->pad_high[to_axis] = from->pad_high[from_axis];
}

static bool pytorch_takes_axis(const question *asked, const clpool_window *line, int axis) {
    clpool_window window = {
        .rank = asked->laid.window.rank, .size = {1, 1, 1}, .rounding = line->rounding};
    copy_axis(line, 0, &window, axis);
    return pytorch_takes(asked, &window);
}

static clpool_window fits[CLPOOL_MAX_WINDOW_RANK][MOST_FITS];
static size_t fit_count[CLPOOL_MAX_WINDOW_RANK];

/* No window is empty, so the cells agree only if they do on each axis. */
static void list_fits(const question *asked, int axis, clpool_rounding rounding) {
    clpool_window line = asked->laid.window;
    line.rank = 1;
    line.adaptive_output[0] = line.adaptive_output[axis];
    copy_axis(&asked->laid.window, axis, &line, 0);
    ref_geometry wanted =
        ref_lay_window(&line, &asked->input[axis], &asked->laid.axes[axis].output);
    int64_t most_dilation = asked->kind == CLPOOL_POOL_MAX ? MOST_INPUT + 1 : 1;
    fit_count[axis] = 0;
    for (int64_t size = 1; size <= TRIED_SIZE; size++)
        for (int64_t stride = 1; stride <= TRIED_STRIDE; stride++)
            for (int64_t pad = 0; pad <= size / 2; pad++)
                for (int64_t dilation = 1; dilation <= most_dilation; dilation++) {
                    clpool_window tried = {.rank = 1,
                                           .size = {size},
                                           .stride = {stride},
                                           .dilation = {dilation},
                                           .pad_low = {pad},
                                           .pad_high = {pad},
                                           .rounding = rounding};
                    ref_geometry laid = ref_lay_window(&tried, &asked->input[axis], NULL);
                    if (same_cells(&wanted, &laid) && pytorch_takes_axis(asked, &tried, axis))
                        fits[axis][fit_count[axis]++] = tried;
                }
}

static bool some_divisor_answers(const question *asked, clpool_window settings) {
    if (answers(asked, &settings))
        return true;
    if (pytorch_kind(asked) != CLPOOL_POOL_AVG)
        return false;
    settings.divisor_rule = CLPOOL_DIVIDE_REAL;
    if (answers(asked, &settings))
        return true;
    settings.divisor = weight(asked->kind, &asked->laid, 0).under;
    return answers(asked, &settings);
}

static bool some_combination_answers(const question *asked, clpool_window *settings, int axis) {
    if (axis < 0)
        return some_divisor_answers(asked, *settings);
    for (size_t i = 0; i < fit_count[axis]; i++) {
        copy_axis(&fits[axis][i], 0, settings, axis);
        if (some_combination_answers(asked, settings, axis - 1))
            return true;
    }
    return false;
}

static bool some_setting_answers(const question *asked) {
    int rank = asked->laid.window.rank;
    clpool_window adaptive = {.rank = rank, .placement = CLPOOL_ADAPTIVE};
    for (int axis = 0; axis < rank; axis++)
        adaptive.adaptive_output[axis] = asked->laid.axes[axis].output;
    if (answers(asked, &adaptive))
        return true;
    for (int rounding = CLPOOL_ROUND_DOWN; rounding <= CLPOOL_ROUND_UP; rounding++) {
        clpool_window settings = {.rank = rank, .rounding = (clpool_rounding)rounding};
        for (int axis = 0; axis < rank; axis++)
            list_fits(asked, axis, settings.rounding);
        if (some_combination_answers(asked, &settings, rank - 1))
            return true;
    }
    return false;
}

static bool every_window_has_a_cell(const ref_geometry *laid) {
    for (int64_t output = 0; output < laid->outputs; output++)
        if (ref_count_slots(laid, output, CLPOOL_DIVIDE_REAL) == 0)
            return false;
    return laid->outputs > 0;
}

static random_source source;

static int pick(int count) {
    return (int)random_between(&source, 0, count - 1);
}

static question random_question(clpool_pool_kind kind, int rank) {
    question asked = {.kind = kind};
    clpool_window window = {.rank = rank, .empty_rule = CLPOOL_EMPTY_ALLOW};
    window.placement = pick(6) ? CLPOOL_SLIDING : (clpool_placement)(1 + pick(2));
    window.divisor_rule = (clpool_divisor_rule)pick(3);
    window.divisor = pick(6) ? 0 : pick(12) - 2;
    if (window.placement == CLPOOL_SLIDING) {
        window.padding = pick(2) ? CLPOOL_PAD_EXPLICIT : (clpool_padding)(1 + pick(3));
        window.rounding = (clpool_rounding)pick(2);
        window.ceil_rule = (clpool_ceil_rule)pick(4);
    }
    for (int axis = 0; axis < rank; axis++) {
        asked.input[axis] = 1 + pick(MOST_INPUT);
        if (window.placement == CLPOOL_ADAPTIVE)
            window.adaptive_output[axis] = 1 + pick(MOST_INPUT);
        if (window.placement != CLPOOL_SLIDING)
            continue;
        window.size[axis] = 1 + pick(MOST_SIZE);
        window.stride[axis] = 1 + pick(MOST_STRIDE);
        window.dilation[axis] = pick(4) ? 1 : 2 + pick(3);
        if (window.padding == CLPOOL_PAD_EXPLICIT && pick(3)) {
            window.pad_low[axis] = pick((int)window.size[axis] + 1);
            window.pad_high[axis] = pick(2) ? window.pad_low[axis] : pick(MOST_SIZE);
        }
    }
    asked.laid = ref_lay_window(&window, asked.input, NULL);
    return asked;
}

START_TEST(yes_gives_the_same_values_and_no_means_that_nothing_does) {
    clpool_pool_kind kind = (clpool_pool_kind)(_i % 4);
    int rank = 1 + _i / 4;
    int yes = 0, no = 0;
    source = random_from(1, (uint64_t)_i);
    for (int number = 0; number < (rank == 1 ? 1000 : 250); number++) {
        question asked = random_question(kind, rank);
        clpool_window found;
        clpool_status status =
            clpool_pytorch_equivalent(kind, &asked.laid.window, asked.input, &found);
        if (status == CLPOOL_OK) {
            ck_assert_msg(answers(&asked, &found), "question %d got a wrong answer", number);
            yes++;
            continue;
        }
        ck_assert_msg(status == CLPOOL_UNSUPPORTED, "question %d: %s", number, clpool_last_error());
        if (every_window_has_a_cell(&asked.laid)) {
            ck_assert_msg(!some_setting_answers(&asked), "question %d has an answer", number);
            no++;
        }
    }
    ck_assert_int_ge(yes, 10);
    ck_assert_int_ge(no, 10);
}
END_TEST

void add_search_tests(TCase *tests) {
    tcase_add_loop_test(tests, yes_gives_the_same_values_and_no_means_that_nothing_does, 0,
                        4 * CLPOOL_MAX_WINDOW_RANK);
}
