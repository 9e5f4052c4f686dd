/* Whether a framework's own layer takes a window. */
#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/frameworks.h"

static const char *const kind_names[] = {
    [CLPOOL_POOL_MAX] = "max",
    [CLPOOL_POOL_AVG] = "average",
    [CLPOOL_POOL_SUM] = "sum",
    [CLPOOL_POOL_LP] = "Lp",
};

static const struct {
    unsigned setting;
    const char *name;
} setting_names[] = {
    {CLP_ADAPTIVE, "adaptive windows"},
    {CLP_GLOBAL, "global windows"},
    {CLP_SAME, "same padding"},
    {CLP_SAME_LOWER, "same padding that puts the odd cell first"},
    {CLP_PADDING, "explicit padding"},
    {CLP_UNEVEN_PADDING, "padding that differs between the two ends of an axis"},
    {CLP_DILATION, "dilation"},
    {CLP_ROUND_UP, "rounding up"},
    {CLP_DIVISOR, "custom divisor"},
};

static unsigned settings_used(clpool_pool_kind kind, const clpool_window *window,
                              const clpool_axis *axes) {
    unsigned used = 0;
    if (window->divisor && kind == CLPOOL_POOL_AVG)
        used |= CLP_DIVISOR;
    if (window->placement != CLPOOL_SLIDING)
        return used | (window->placement == CLPOOL_ADAPTIVE ? CLP_ADAPTIVE : CLP_GLOBAL);
    used |= window->padding == CLPOOL_PAD_SAME ? CLP_SAME : 0;
    used |= window->padding == CLPOOL_PAD_SAME_LOWER ? CLP_SAME_LOWER : 0;
    if (window->padding == CLPOOL_PAD_EXPLICIT && window->rounding == CLPOOL_ROUND_UP)
        used |= CLP_ROUND_UP;
    for (int i = 0; i < window->rank; i++) {
        used |= axes[i].stride > 1 ? CLP_STRIDE : 0;
        used |= window->dilation[i] > 1 ? CLP_DILATION : 0;
        used |= window->pad_low[i] || window->pad_high[i] ? CLP_PADDING : 0;
        used |= window->pad_low[i] != window->pad_high[i] ? CLP_UNEVEN_PADDING : 0;
    }
    return used;
}

/* The end of "it has no ..", or NULL. */
static const char *missing_setting(const clp_layer *layer, unsigned used) {
    for (size_t i = 0; i < CLP_COUNT(setting_names); i++)
        if (used & ~layer->has & setting_names[i].setting)
            return setting_names[i].name;
    if ((used & CLP_DIVISOR) && (used & (CLP_ADAPTIVE | CLP_GLOBAL)))
        return "custom divisor for adaptive or global windows";
    if ((layer->demands & CLP_PAD_OR_ROUND_UP) && (used & CLP_PADDING) && (used & CLP_ROUND_UP))
        return "padding while it rounds up (ignore_border=False)";
    if ((layer->demands & CLP_DILATE_ALONE) && (used & CLP_DILATION) && used != CLP_DILATION)
        return "dilation together with a stride or padding";
    return NULL;
}

const char *clp_broken_demand(const clp_layer *layer, const clpool_axis *axis) {
    int64_t pad = clp_max(axis->pad_low, axis->pad_high);
    int64_t extent = (axis->size - 1) * axis->dilation + 1;
    int64_t overshoot = extent - axis->input - axis->pad_low - axis->pad_high;
    if ((layer->demands & CLP_PAD_AT_MOST_HALF) && pad > axis->size / 2)
        return "padding of at most half the window's size";
    if ((layer->demands & CLP_PAD_BELOW_SIZE) && pad >= axis->size)
        return "padding below the window's size";
    if ((layer->demands & CLP_SIZE_WITHIN_INPUT) && axis->size > axis->input)
        return "a window no larger than the unpadded input";
    if ((layer->demands & CLP_NEARLY_FITS) && overshoot >= 2 * axis->stride)
        return "a window that passes the padded input by less than two strides";
    return NULL;
}

/* The end of a sentence about the layer. The window's own rules may give another output size than
 * the framework's do, so it is laid out by both. */
static clpool_status check_axes(const clp_layer *layer, const clpool_window *window,
                                const int64_t *input_size, const clpool_axis *axes) {
    clpool_window own = *window;
    own.ceil_rule = layer->conventions->ceil_rule;
    own.empty_rule = CLPOOL_EMPTY_ALLOW;
    clpool_axis own_axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(clpool_window_axes(&own, input_size, own_axes));
    bool same = window->padding == CLPOOL_PAD_SAME || window->padding == CLPOOL_PAD_SAME_LOWER;
    for (int i = 0; i < window->rank; i++) {
        const clpool_axis *axis = &own_axes[i];
        const char *demand = same ? NULL : clp_broken_demand(layer, axis);
        if (!demand && axis->output == 0 && layer->conventions->empty_rule == CLPOOL_EMPTY_REFUSE)
            demand = "room for one window";
        if (demand)
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "needs %s, but pooled axis %d has length %" PRId64
                            ", a window of %" PRId64 " and padding %" PRId64 "+%" PRId64,
                            demand, i, axis->input, axis->size, axis->pad_low, axis->pad_high);
        if (axis->output != axes[i].output)
            return CLP_FAIL(CLPOOL_UNSUPPORTED,
                            "gives %" PRId64 " outputs on pooled axis %d, not %" PRId64,
                            axis->output, i, axes[i].output);
    }
    return CLPOOL_OK;
}

clpool_status clpool_framework_accepts(clpool_framework framework, clpool_pool_kind kind,
                                       const clpool_window *window, const int64_t *input_size) {
    const clp_framework *found;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(clp_find_framework(framework, kind, &found));
    CLP_TRY(clpool_window_axes(window, input_size, axes));
    if (window->placement == CLPOOL_FRACTIONAL)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "the presets cover no fractional windows");
    const clp_layer *layer = clp_find_layer(found, kind, window->rank);
    if (!layer)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "the %s preset covers no %d-D %s pooling layer",
                        found->name, window->rank, kind_names[kind]);
    const char *missing = missing_setting(layer, settings_used(kind, window, axes));
    if (missing)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s's %d-D %s pooling has no %s%s", found->title,
                        window->rank, kind_names[kind], missing, found->advice);
    if (window->placement != CLPOOL_SLIDING)
        return CLPOOL_OK;
    clpool_status status = check_axes(layer, window, input_size, axes);
    if (status != CLPOOL_OK)
        clp_set_error("%s's %d-D %s pooling %s", found->title, window->rank, kind_names[kind],
                      clpool_last_error());
    return status;
}
