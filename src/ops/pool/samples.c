/* What pooling's programs are proved on: smaller calls, their data, and known answers. */
#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/window.h"
#include "ops/pool/family.h"

/* Each of these shows in the known answer, and suits both types. */
const clp_scalars clp_pool_sample_scalars = {1.25F, 3, 20};

/* Powers other than 1 and 2 share a program, and extreme ones magnify rounding. */
static void temper(double *power) {
    *power = *power == 0 || *power == 1 || *power == 2 ? *power : 3;
}

/* Whole periods go, so that edges, tails and alignments stay. Adaptive windows are narrowed too. */
static clpool_axis shorten_axis(clpool_axis axis, clpool_placement placement, int64_t least,
                                int64_t period) {
    if (placement == CLPOOL_SLIDING) {
        int64_t cut = axis.output - clp_shorten(axis.output, least, period);
        axis.output -= cut;
        axis.input -= cut * axis.stride;
    } else if (placement == CLPOOL_FRACTIONAL) {
        int64_t kept = clp_shorten(axis.output, least, period);
        int64_t spread = (axis.input - axis.size + 1) * kept / axis.output;
        axis.input = clp_shorten(spread, 3 * kept, period) + axis.size - 1;
        axis.output = kept;
    } else if (axis.input > 0 && axis.output > 0) {
        int64_t periods = clp_gcd(axis.input, axis.output), outputs = axis.output / periods;
        int64_t kept = clp_shorten(periods, clp_ceil_div(least, outputs), period);
        axis.output = kept * outputs;
        axis.input = clp_shorten(axis.input / periods * kept, 2 * least + 8 * axis.output,
                                 period * axis.output);
    }
    return axis;
}

/* No program compiles in so large a window, and the general kernel would take hours over it. */
static bool is_huge(const clp_pooling *pooling) {
    bool overlaps = false;
    for (int i = 0; i < pooling->window->rank; i++)
        overlaps |= pooling->axes[i].size > 2 * pooling->axes[i].stride;
    return pooling->window->placement == CLPOOL_SLIDING && overlaps &&
           clp_window_cells(pooling->window->rank, pooling->axes) > 1 << 15;
}

static void shorten_window(clpool_window *window, int i, clpool_axis *axis, int64_t least) {
    window->size[i] = clp_min(axis->size, least + 2 * axis->stride);
    int64_t span = (window->size[i] - 1) * axis->dilation;
    window->stride[i] = axis->stride;
    window->padding = CLPOOL_PAD_EXPLICIT;
    window->pad_low[i] = clp_min(axis->pad_low, span / 2);
    window->pad_high[i] = clp_min(axis->pad_high, span / 2);
    axis->input =
        (axis->output - 1) * axis->stride + span + 1 - window->pad_low[i] - window->pad_high[i];
}

static bool has_adjacent_channels(const clp_sample *sample) {
    bool adjacent = false;
    for (clp_role role = CLP_X; role < CLP_SAMPLES; role++) {
        const clpool_tensor *tensor = sample->call.tensors[role];
        adjacent |= tensor && tensor->strides[tensor->rank - sample->attrs->window.rank - 1] == 1;
    }
    return adjacent;
}

void clp_shrink_pooling(clp_sample *sample, const clp_pooling *pooling, clp_scale scale) {
    static const int64_t least[] = {33, 9, 3}, period[] = {16, 8, 2}; /* from the innermost axis */
    clpool_window *window = &sample->attrs->window;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK] = {0};
    int64_t cells = 1;
    temper(&sample->attrs->power);
    for (int i = 0, back = window->rank - 1; back >= 0; i++, back--) {
        axes[i] = shorten_axis(pooling->axes[i], window->placement, least[back] * scale.inner,
                               period[back]);
        if (is_huge(pooling))
            shorten_window(window, i, &axes[i], least[back] * scale.inner);
        if (window->adaptive_output[i])
            window->adaptive_output[i] = axes[i].output;
        cells *= axes[i].input;
    }
    /* Where only large planes get the call's programs, a few of them do. */
    bool few = cells > 1 << 16 && scale.outer == 1;
    int64_t batch = clp_min(pooling->batch, few ? 1 : 2 * scale.outer);
    int64_t channels = clp_shorten(pooling->channels, few ? 2 : 17 * scale.outer,
                                   few && !has_adjacent_channels(sample) ? 1 : 16);
    sample->tensors[CLP_SAMPLES].shape[0] = batch;
    sample->tensors[CLP_SAMPLES].shape[1] = channels;
    for (clp_role role = CLP_X; role < CLP_SAMPLES; role++) {
        clpool_tensor *tensor = &sample->tensors[role];
        if (!sample->call.tensors[role])
            continue;
        int64_t *plane = tensor->shape + tensor->rank - window->rank;
        if (tensor->rank == window->rank + 2)
            plane[-2] = batch;
        plane[-1] = channels;
        for (int i = 0; i < window->rank; i++)
            plane[i] -= role < CLP_Y ? pooling->axes[i].input - axes[i].input
                                     : pooling->axes[i].output - axes[i].output;
    }
}

/* The window's tap whose cell is highest in a seeded profile of the axis, or -1 if it has no cell.
 */
static int64_t top_tap(const clp_pool_axis *axis, int64_t output, uint64_t profile, int64_t *cell) {
    int64_t first =
        axis->stride ? output * axis->stride - axis->pad : output * axis->input / axis->output;
    int64_t end =
        axis->stride ? axis->input : clp_ceil_div((output + 1) * axis->input, axis->output);
    int64_t top = -1;
    for (int64_t tap = clp_max(clp_ceil_div(-first, axis->dilation), 0); tap < axis->size; tap++) {
        int64_t at = first + tap * axis->dilation;
        if (at >= end)
            break;
        if (top < 0 || clp_random_bits(profile, at) > clp_random_bits(profile, *cell)) {
            top = tap;
            *cell = at;
        }
    }
    return top;
}

/* Those of the maxima of a sum of such profiles, since variants count on what maxima can be. */
static void draw_indices(const clp_pool_arguments *a, double *indices) {
    const clp_steps *s = &a->coding.steps;
    const clp_pool_axis *axes[] = {&a->w, &a->h, &a->d};
    const int64_t steps[] = {s->w, s->h, s->d}, count = clp_pooled_elements(a);
    for (int64_t i = 0; i < count; i++) {
        int64_t plane = i / (a->d.output * a->h.output * a->w.output), rest = i, local = 0,
                taps = 1;
        int64_t index = s->offset + plane / a->channels * s->n + plane % a->channels * s->c;
        bool found = true;
        for (int k = 0; k < 3; rest /= axes[k]->output, taps *= axes[k++]->size) {
            int64_t cell = 0, tap = top_tap(axes[k], rest % axes[k]->output,
                                            clp_random_bits((uint64_t)k, plane), &cell);
            found &= tap >= 0;
            local += tap * taps;
            index += cell * steps[k];
        }
        indices[i] = (double)(!found ? a->coding.none : a->coding.window_local ? local : index);
    }
}

/* Powers need cells above 0, and no larger than their norms. */
bool clp_draw_pooling(const clp_call *call, const clp_pooling *pooling, size_t role,
                      double *values) {
    const clpool_tensor *tensor = call->tensors[role];
    if (role == CLP_INDICES) {
        clp_problem problem = clp_pose_problem(
            pooling, REDUCE_PICK, (const clpool_tensor *[SLOT_COUNT]){[SLOT_INDICES] = tensor});
        draw_indices(&problem.arguments, values);
        return true;
    }
    if (role == CLP_SAMPLES) {
        for (int64_t i = 0, count = clpool_tensor_elements(tensor); i < count; i++)
            values[i] = (double)(clp_random_bits(role, i) % 64) / 64;
        return true;
    }
    if (pooling->power == 0 || (role != CLP_X && role != CLP_Y))
        return false;
    for (int64_t i = 0, count = clpool_tensor_elements(tensor); i < count; i++)
        values[i] = (double)(clp_random_bits(role, i) % 8 + (role == CLP_X ? 1 : 8));
    return true;
}

/* The known answer: 2x2 windows over a 2x4 plane, which is doubled in every other channel. */
enum {
    KNOWN_CHANNELS = 331
};

static const double x[] = {3, 8, 5, 2, 4, 1, 16, 9}, ggx[] = {1, 2, 3, 4, 5, 6, 7, 8};
static const double maxima[] = {8, 16}, gy[] = {4, 8}, x_sums[] = {16, 32}, ggx_sums[] = {14, 22};
static const int cells[2][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}}, top_cells[] = {1, 6},
                 top_taps[] = {1, 2};

static clpool_index_format plain(clpool_index_format format) {
    return format == CLPOOL_INDEX_WINDOW ? format : CLPOOL_INDEX_PLANE;
}

void clp_pose_known_pooling(clp_sample *sample) {
    clp_attrs *attrs = sample->attrs;
    bool is_fractional = attrs->window.placement == CLPOOL_FRACTIONAL;
    int64_t stride = is_fractional ? 0 : 2;
    attrs->window = (clpool_window){.rank = 2,
                                    .placement = is_fractional ? CLPOOL_FRACTIONAL : CLPOOL_SLIDING,
                                    .size = {2, 2},
                                    .stride = {stride, stride},
                                    .adaptive_output = {is_fractional, 2 * (int64_t)is_fractional},
                                    .tie_rule = attrs->window.tie_rule,
                                    .index_format = plain(attrs->window.index_format)};
    attrs->new_format = plain(attrs->new_format);
    temper(&attrs->power);
    for (clp_role role = CLP_X; role < CLP_SCRATCH; role++)
        sample->tensors[role] = (clpool_tensor){
            .dtype = sample->tensors[role].dtype,
            .rank = 4,
            .shape = {1, KNOWN_CHANNELS, role < CLP_Y ? 2 : 1, role < CLP_Y ? 4 : 2}};
    sample->tensors[CLP_SAMPLES].rank = 3;
    sample->tensors[CLP_SAMPLES].shape[2] = 2;
}

/* The sum over a window of weights times (x / its maximum)^power. */
static double weigh(int window, const double *weights, double power) {
    double sum = 0;
    for (const int *cell = cells[window]; cell < cells[window] + 4; cell++)
        sum += weights[*cell] * pow(x[*cell] / maxima[window], power);
    return sum;
}

static double known_output(const clp_call *call, const clp_pool_step *step, int window, int cell) {
    double p = call->attrs->power, divisor = clp_pool_op_of(call)->averages ? 4 : 1;
    double y = maxima[window], ratio = x[cell] / y;
    switch (step->reduction) {
    case REDUCE_MAX:
        return y;
    case REDUCE_SUM:
        return (step->slots[SLOT_IN] == CLP_X ? x_sums : ggx_sums)[window] / divisor;
    case REDUCE_PICK:
    case REDUCE_TIED_SUM:
        return ggx[top_cells[window]];
    case REDUCE_LP:
        return y * pow(weigh(window, x, p - 1) / y, 1 / p);
    case REDUCE_LP_DOT:
        return weigh(window, ggx, p - 1);
    case BACKWARD_SUM:
        return gy[window] / divisor;
    case BACKWARD_LP:
        return gy[window] * pow(ratio, p - 1);
    case BACKWARD_LP_CURVATURE:
        return gy[window] * (p - 1) / y * pow(ratio, p - 2) *
               (ggx[cell] - ratio * weigh(window, ggx, p - 1));
    default:
        return cell != top_cells[window] ? 0 : step->reduction == BACKWARD_ASSIGN ? y : gy[window];
    }
}

double clp_known_pooling(const clp_call *call, size_t role, int64_t element) {
    bool full = role < CLP_Y;
    int cell = full ? (int)(element % 8) : 0, window = full ? cell % 4 / 2 : (int)(element % 2);
    double scale = (double)(1 + element / (full ? 8 : 2) % 2);
    if (role == CLP_SAMPLES)
        return 0.75;
    if (role == CLP_Y && clp_pool_op_of(call)->quantized) {
        const clp_scalars *q = call->scalars;
        return nearbyint((scale * x_sums[window] / 4 - q->zero_point) * q->ratio) +
               q->output_zero_point;
    }
    if (role >= CLP_INDICES) {
        const clp_attrs *attrs = call->attrs;
        clpool_index_format format =
            role == CLP_INDICES ? attrs->window.index_format : attrs->new_format;
        return (format == CLPOOL_INDEX_WINDOW ? top_taps : top_cells)[window];
    }
    for (const clp_pool_step *step = clp_pool_op_of(call)->steps;
         clp_is_among(call, role, call->op->outputs); step++)
        if (step->slots[SLOT_OUT] == role)
            return scale * known_output(call, step, window, cell);
    return scale * (full ? (role == CLP_X ? x : ggx)[cell] : (role == CLP_Y ? maxima : gy)[window]);
}
