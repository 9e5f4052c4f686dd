/* Validation of a window's settings. */
#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/window.h"

const char *clpool_index_format_name(clpool_index_format format) {
    static const char *const names[] = {
        [CLPOOL_INDEX_PLANE] = "plane",
        [CLPOOL_INDEX_WINDOW] = "window",
        [CLPOOL_INDEX_PLANE_FROM_ONE] = "plane-from-one",
        [CLPOOL_INDEX_SAMPLE] = "sample",
        [CLPOOL_INDEX_TENSOR] = "tensor",
        [CLPOOL_INDEX_TENSOR_COLUMN_MAJOR] = "tensor-column-major",
        [CLPOOL_INDEX_SAMPLE_CHANNELS_LAST] = "sample-channels-last",
        [CLPOOL_INDEX_TENSOR_CHANNELS_LAST] = "tensor-channels-last",
    };
    return (size_t)format < CLP_COUNT(names) ? names[format] : NULL;
}

static clpool_status check_rules(const clpool_window *window) {
#define SETTING(member, last)                                                                      \
    { #member, (int)window->member, last }
    const struct {
        const char *name;
        int value, last;
    } settings[] = {
        SETTING(placement, CLPOOL_FRACTIONAL),
        SETTING(padding, CLPOOL_PAD_SAME_LOWER),
        SETTING(rounding, CLPOOL_ROUND_UP),
        SETTING(ceil_rule, CLPOOL_CEIL_AT_LEAST_ONE),
        SETTING(default_stride, CLPOOL_STRIDE_ONE),
        SETTING(empty_rule, CLPOOL_EMPTY_ALLOW),
        SETTING(divisor_rule, CLPOOL_DIVIDE_WINDOW),
        SETTING(nan_rule, CLPOOL_NAN_FIRST_CELL),
        SETTING(tie_rule, CLPOOL_TIE_ALL),
        SETTING(lp_rule, CLPOOL_LP_NORM),
        SETTING(index_format, CLPOOL_INDEX_TENSOR_CHANNELS_LAST),
    };
#undef SETTING
    for (size_t i = 0; i < CLP_COUNT(settings); i++)
        if (settings[i].value < 0 || settings[i].value > settings[i].last)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the window's %s has the unknown value %d",
                            settings[i].name, settings[i].value);
    return CLPOOL_OK;
}

/* `unused_because` is NULL if the entry may be set. */
static clpool_status check_entry(const char *name, int axis, int64_t value, int64_t least,
                                 const char *unused_because) {
    if (unused_because && value != 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the window's %s[%d] is %" PRId64 ", but must be 0 because %s", name, axis,
                        value, unused_because);
    if (!unused_because && value < least)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the window's %s[%d] is %" PRId64 "; it must be at least %" PRId64, name,
                        axis, value, least);
    if (value > CLPOOL_MAX_EXTENT)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "the window's %s[%d] is %" PRId64 "; the limit is 2^40",
                        name, axis, value);
    return CLPOOL_OK;
}

static clpool_status check_axis(const clpool_window *window, int axis) {
    bool is_fractional = window->placement == CLPOOL_FRACTIONAL;
    const char *not_sliding = window->placement == CLPOOL_SLIDING ? NULL
                              : is_fractional                     ? "the window is fractional"
                                              : "the window is adaptive or global";
    const char *not_adaptive =
        window->placement == CLPOOL_ADAPTIVE || is_fractional ? NULL : "the window is not adaptive";
    const char *not_explicit =
        window->padding == CLPOOL_PAD_EXPLICIT ? not_sliding : "the padding is valid or same";
    CLP_TRY(check_entry("size", axis, window->size[axis], 1, is_fractional ? NULL : not_sliding));
    CLP_TRY(check_entry("stride", axis, window->stride[axis], 0, not_sliding));
    CLP_TRY(check_entry("dilation", axis, window->dilation[axis], 0, not_sliding));
    CLP_TRY(check_entry("pad_low", axis, window->pad_low[axis], 0, not_explicit));
    CLP_TRY(check_entry("pad_high", axis, window->pad_high[axis], 0, not_explicit));
    CLP_TRY(check_entry("adaptive_output", axis, window->adaptive_output[axis], is_fractional,
                        not_adaptive));
    if (window->size[axis] > 1 &&
        window->dilation[axis] > (CLPOOL_MAX_EXTENT - 1) / (window->size[axis] - 1))
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "a window of %" PRId64 " with dilation %" PRId64
                        " spans more than 2^40 cells",
                        window->size[axis], window->dilation[axis]);
    return CLPOOL_OK;
}

clpool_status clp_check_window(const clpool_window *window) {
    if (!window)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the window is NULL");
    if (window->rank < 1 || window->rank > CLPOOL_MAX_WINDOW_RANK)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the window's rank is %d; it must be 1, 2 or 3",
                        window->rank);
    CLP_TRY(clp_check_reserved("the window", window->reserved, sizeof window->reserved));
    CLP_TRY(check_rules(window));
    if (window->placement == CLPOOL_FRACTIONAL && window->index_format == CLPOOL_INDEX_WINDOW)
        return CLP_FAIL(
            CLPOOL_INVALID_ARGUMENT,
            "indices cannot be window-local, since fractional windows lie elsewhere in each plane");
    for (int axis = 0; axis < window->rank; axis++)
        CLP_TRY(check_axis(window, axis));
    return CLPOOL_OK;
}
