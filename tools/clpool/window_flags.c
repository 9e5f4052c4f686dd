#include "window_flags.h"

#include <inttypes.h>

enum {
    DEFAULT_RANK = 2,
    MAX_NAMES = 32,
};

const flag window_flags[] = {
    {"like", "FRAMEWORK",
     "take the defaults of pytorch (the default), torch7, theano,\n"
     "mindspore, tensorflow, chainer or onnx; other flags override them"},
    {"dims", "1|2|3", "how many axes are pooled (default: as many as sizes give, or 2)"},
    {0},
};

const flag sliding_flags[] = {
    {"kernel", "N|HxW", "the window's size"},
    {"stride", "N|HxW", "the step between windows (default: the framework's)"},
    {"dilation", "N|HxW", "the step between a window's cells (default: 1)"},
    {"pad", "N|HxW|MODE", "padding on both sides, or valid, same or same-lower"},
    {"pad-low", "N|HxW", "padding before each axis (top, left)"},
    {"pad-high", "N|HxW", "padding after each axis (bottom, right)"},
    {"ceil", NULL, "round the output's size up (ceil_mode, cover_all)"},
    {"floor", NULL, "round it down (ignore_border)"},
    {"ceil-rule", "RULE",
     "for a last window that starts past the input:\n"
     "drop, drop-if-padded, keep or at-least-one"},
    {"empty-rule", "RULE", "for an input smaller than the window: refuse, or allow no outputs"},
    {0},
};

const flag nan_flags[] = {
    {"nan-rule", "RULE", "which NaN is a window's maximum: last, first, skip or first-cell"},
    {0},
};

const flag index_format_flags[] = {
    {"index-format", "FORMAT",
     "what an index means: plane (PyTorch's), window, plane-from-one,\n"
     "sample, tensor, tensor-column-major, sample-channels-last or\n"
     "tensor-channels-last"},
    {0},
};

const flag divisor_flags[] = {
    {"exclude-pad", NULL, "divide by the real cells only"},
    {"include-pad", NULL, "divide by the real cells and the padding"},
    {"whole-window", NULL, "divide by all the window's cells, wherever it lies"},
    {"divisor", "N", "divide by this; it may be negative"},
    {0},
};

const flag lp_flags[] = {
    {"lp-rule", "RULE", "scaled-mean (PyTorch's) or norm (ONNX's)"},
    {0},
};

/* Each list is in the order of the library's enumeration; paddings start at CLPOOL_PAD_VALID. */
static const char *const paddings[] = {"valid", "same", "same-lower", NULL};
static const char *const ceil_rules[] = {"drop", "drop-if-padded", "keep", "at-least-one", NULL};
static const char *const empty_rules[] = {"refuse", "allow", NULL};
static const char *const nan_rules[] = {"last", "first", "skip", "first-cell", NULL};
static const char *const lp_rules[] = {"scaled-mean", "norm", NULL};

const char *const *framework_names(void) {
    static const char *names[MAX_NAMES + 1];
    for (int i = 0; i < MAX_NAMES; i++)
        names[i] = clpool_framework_name((clpool_framework)i);
    return names;
}

const char *const *index_format_names(void) {
    static const char *names[MAX_NAMES + 1];
    for (int i = 0; i < MAX_NAMES; i++)
        names[i] = clpool_index_format_name((clpool_index_format)i);
    return names;
}

bool flag_sizes(const arguments *args, const char *name, int64_t least, int rank, int64_t *sizes) {
    const char *text = flag_text(args, name);
    if (!text)
        return true;
    int64_t given[CLPOOL_MAX_RANK];
    int count = parse_sizes(text, given);
    if (count == 0)
        return FAIL_USAGE("--%s is '%s', but must be like 3 or 3x2", name, text);
    if (count != 1 && count != rank)
        return FAIL_USAGE("--%s %s has %d sizes, but the window is %d-D", name, text, count, rank);
    for (int axis = 0; axis < rank; axis++) {
        sizes[axis] = given[count == 1 ? 0 : axis];
        if (sizes[axis] < least)
            return FAIL_USAGE("--%s is %s, but must be at least %" PRId64, name, text, least);
    }
    return true;
}

int moved_channel_axis(const arguments *args, int rank, int dims) {
    return flag_text(args, "channels-last") && rank > dims ? rank - dims - 1 : -1;
}

static bool read_rank(const arguments *args, int *rank) {
    static const char *const per_axis[] = {"kernel",  "stride",   "dilation", "pad",
                                           "pad-low", "pad-high", "size"};
    int64_t dims = 0, sizes[CLPOOL_MAX_RANK];
    for (size_t i = 0; dims < 2 && i < COUNT_OF(per_axis); i++)
        if (flag_text(args, per_axis[i]))
            dims = parse_sizes(flag_text(args, per_axis[i]), sizes);
    if (dims < 2)
        dims = DEFAULT_RANK;
    if (!flag_integer(args, "dims", &dims))
        return false;
    *rank = (int)dims;
    return (dims >= 1 && dims <= CLPOOL_MAX_WINDOW_RANK) ||
           FAIL_USAGE("a window has 1 to %d axes, not %" PRId64, CLPOOL_MAX_WINDOW_RANK, dims);
}

static bool read_padding(const arguments *args, clpool_window *window) {
    const char *text = flag_text(args, "pad");
    int mode = text ? find_choice(text, paddings) : -1;
    if (mode >= 0) {
        window->padding = (clpool_padding)(CLPOOL_PAD_VALID + mode);
        return (!flag_text(args, "pad-low") && !flag_text(args, "pad-high")) ||
               FAIL_USAGE("--pad %s cannot be used with --pad-low or --pad-high", text);
    }
    if (text && !parse_sizes(text, (int64_t[CLPOOL_MAX_RANK]){0}))
        return FAIL_USAGE("--pad is '%s', but must be like 1 or 1x0, or valid, same or same-lower",
                          text);
    return flag_sizes(args, "pad", 0, window->rank, window->pad_low) &&
           flag_sizes(args, "pad", 0, window->rank, window->pad_high) &&
           flag_sizes(args, "pad-low", 0, window->rank, window->pad_low) &&
           flag_sizes(args, "pad-high", 0, window->rank, window->pad_high);
}

static bool read_sliding(const arguments *args, clpool_window *window) {
    if (flag_text(args, "ceil"))
        window->rounding = CLPOOL_ROUND_UP;
    if (flag_text(args, "floor"))
        window->rounding = CLPOOL_ROUND_DOWN;
    return require_flag(args, "kernel") && exclusive_flags(args, "ceil", "floor") &&
           flag_sizes(args, "kernel", 1, window->rank, window->size) &&
           flag_sizes(args, "stride", 1, window->rank, window->stride) &&
           flag_sizes(args, "dilation", 1, window->rank, window->dilation) &&
           read_padding(args, window);
}

static bool read_divisor(const arguments *args, clpool_window *window) {
    static const char *const rules[] = {
        [CLPOOL_DIVIDE_PADDED] = "include-pad",
        [CLPOOL_DIVIDE_REAL] = "exclude-pad",
        [CLPOOL_DIVIDE_WINDOW] = "whole-window",
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!exclusive_flags(args, rules[i], rules[(i + 1) % COUNT_OF(rules)]))
            return false;
        if (flag_text(args, rules[i]))
            window->divisor_rule = (clpool_divisor_rule)i;
    }
    return flag_integer(args, "divisor", &window->divisor) &&
           (window->divisor != 0 || !flag_text(args, "divisor") ||
            FAIL_USAGE("--divisor cannot be 0"));
}

static bool read_rules(const arguments *args, clpool_window *window) {
    int ceil_rule = window->ceil_rule, empty_rule = window->empty_rule, nan_rule = window->nan_rule,
        lp_rule = window->lp_rule, index_format = window->index_format;
    if (!flag_choice(args, "ceil-rule", ceil_rules, &ceil_rule) ||
        !flag_choice(args, "empty-rule", empty_rules, &empty_rule) ||
        !flag_choice(args, "nan-rule", nan_rules, &nan_rule) ||
        !flag_choice(args, "lp-rule", lp_rules, &lp_rule) ||
        !flag_choice(args, "index-format", index_format_names(), &index_format))
        return false;
    window->ceil_rule = (clpool_ceil_rule)ceil_rule;
    window->empty_rule = (clpool_empty_rule)empty_rule;
    window->nan_rule = (clpool_nan_rule)nan_rule;
    window->lp_rule = (clpool_lp_rule)lp_rule;
    window->index_format = (clpool_index_format)index_format;
    return read_divisor(args, window);
}

bool window_from_flags(const arguments *args, window_request *request, clpool_window *window) {
    *window = (clpool_window){.placement = request->placement};
    int framework = request->framework;
    if (!flag_choice(args, "like", framework_names(), &framework))
        return false;
    request->framework = (clpool_framework)framework;
    return read_rank(args, &window->rank) &&
           succeeded(clpool_window_like(window, request->framework, request->kind)) &&
           (request->placement != CLPOOL_SLIDING || read_sliding(args, window)) &&
           read_rules(args, window);
}
