#include "reference/roi.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WEIGHT_ERROR = 8 /* two subtractions, two divisions and two products, in epsilons */
};

typedef struct sample {
    int64_t bin, cells[2];
    double weights[2];
} sample;

/* A box along one axis: its samples that reach the plane, or for maxima its bins' cells. */
typedef struct side {
    int64_t per_bin, count;
    sample *samples;
} side;

typedef struct box {
    int64_t image;
    side sides[2];
} box;

typedef struct channel {
    const roi_call *call;
    int64_t number;
    ref_result *results; /* a plane for each box or image */
    int64_t *indices;
} channel;

static void *must_have(void *memory) {
    if (!memory)
        abort();
    return memory;
}

static const int64_t *shape_of(const roi_call *call, roi_role role) {
    return call->tensors[role].view.shape;
}

/* Rounding a double's sum, product or quotient of floats gives the float operation's result. */
static double rounded(const roi_call *call, double value) {
    return call->tensors[ROI_FULL].view.dtype == CLPOOL_FLOAT64 ? value : (float)value;
}

static void append(side *s, sample added) {
    if ((s->count & (s->count - 1)) == 0)
        s->samples = must_have(realloc(s->samples, (size_t)(2 * s->count + 1) * sizeof added));
    s->samples[s->count++] = added;
}

static void lay_samples(const roi_call *call, int axis, double start, double end, side *s) {
    const clpool_roi *roi = &call->roi;
    double shift = roi->aligned ? 0.5 : 0, cells = (double)shape_of(call, ROI_FULL)[2 + axis];
    start = rounded(call, start - shift);
    double length = rounded(call, rounded(call, end - shift) - start);
    double bin =
        rounded(call, (roi->aligned ? length : fmax(length, 1)) / (double)roi->output[axis]);
    s->per_bin = roi->sampling_ratio ? roi->sampling_ratio : (int64_t)ceil(bin);
    for (int64_t i = 0; i < roi->output[axis]; i++)
        for (int64_t j = 0; j < s->per_bin; j++) {
            double within =
                rounded(call, rounded(call, ((float)j + 0.5F) * bin) / (double)s->per_bin);
            double at =
                rounded(call, rounded(call, start + rounded(call, (double)i * bin)) + within);
            if (at < -1 || at > cells)
                continue;
            at = fmin(fmax(at, 0), cells - 1);
            double low = floor(at);
            append(s, (sample){i,
                               {(int64_t)low, (int64_t)fmin(low + 1, cells - 1)},
                               {1 - (at - low), at - low}});
        }
}

static void lay_bins(const roi_call *call, int axis, double start, double end, side *s) {
    double cells = (double)shape_of(call, ROI_FULL)[2 + axis];
    double length = rounded(call, fmax(round(end) - round(start) + 1, 1));
    double bin = rounded(call, length / (double)call->roi.output[axis]);
    for (int64_t i = 0; i < call->roi.output[axis]; i++) {
        double first = floor(rounded(call, (double)i * bin)) + round(start);
        double last = ceil(rounded(call, (double)(i + 1) * bin)) + round(start);
        append(s, (sample){i, .cells = {(int64_t)fmin(fmax(first, 0), cells),
                                        (int64_t)fmin(fmax(last, 0), cells)}});
    }
}

static box lay_box(const roi_call *call, int64_t number) {
    const ref_tensor *boxes = &call->tensors[ROI_BOXES];
    const int64_t *full = shape_of(call, ROI_FULL), columns = boxes->view.shape[1];
    double image = floor(columns == 5 ? ref_get(boxes, 5 * number).real
                                      : ref_get(&call->tensors[ROI_BATCH_INDICES], number).real);
    double scale = rounded(call, call->roi.spatial_scale ? call->roi.spatial_scale : 1), corners[4];
    bool valid = image >= 0 && image < (double)full[0] && full[2] > 0 && full[3] > 0;
    for (int i = 0; i < 4; i++) {
        corners[i] = rounded(call, ref_get(boxes, columns * (number + 1) - 4 + i).real * scale);
        valid &= fabs(corners[i]) <= 0x1p24;
    }
    box laid = {.image = valid ? (int64_t)image : -1};
    for (int axis = 0; valid && axis < 2; axis++)
        (call->operation >= ROI_POOL_FORWARD ? lay_bins : lay_samples)(
            call, axis, corners[1 - axis], corners[3 - axis], &laid.sides[axis]);
    return laid;
}

static int64_t plane_of(const roi_call *call, roi_role role) {
    return shape_of(call, role)[2] * shape_of(call, role)[3];
}

static ref_value get(const channel *c, roi_role role, int64_t first, int64_t within) {
    int64_t plane = first * shape_of(c->call, role)[1] + c->number;
    return ref_get(&c->call->tensors[role], plane * plane_of(c->call, role) + within);
}

static void take_larger(ref_result *best, double term) {
    if (best->terms == 0 || term > best->value.real) {
        *best = (ref_result){0};
        ref_add_scaled(best, term, WEIGHT_ERROR * fabs(term));
    }
}

static void align(const channel *c, const box *b, int64_t number, const sample *down,
                  const sample *across) {
    const roi_call *call = c->call;
    int64_t bin = down->bin * call->roi.output[1] + across->bin;
    double samples = (double)b->sides[0].per_bin * (double)b->sides[1].per_bin;
    for (int corner = 0; corner < 4; corner++) {
        int64_t cell =
            down->cells[corner / 2] * shape_of(call, ROI_FULL)[3] + across->cells[corner % 2];
        double weight = down->weights[corner / 2] * across->weights[corner % 2];
        bool forward = call->operation == ROI_ALIGN_FORWARD;
        double term =
            weight *
            (forward ? get(c, ROI_FULL, b->image, cell) : get(c, ROI_POOLED, number, bin)).real;
        ref_result *result = forward ? &c->results[number * plane_of(call, ROI_POOLED) + bin]
                                     : &c->results[b->image * plane_of(call, ROI_FULL) + cell];
        if (call->roi.mode == CLPOOL_ROI_ONNX_MAX)
            take_larger(result, term);
        else
            ref_add_scaled(result, term / samples, WEIGHT_ERROR * fabs(term / samples));
    }
}

static void pool(const channel *c, const box *b, int64_t number, const sample *down,
                 const sample *across) {
    const roi_call *call = c->call;
    int64_t bin = down->bin * call->roi.output[1] + across->bin;
    int64_t at = number * plane_of(call, ROI_POOLED) + bin;
    double best = -FLT_MAX;
    for (int64_t h = down->cells[0]; h < down->cells[1]; h++)
        for (int64_t w = across->cells[0]; w < across->cells[1]; w++) {
            int64_t cell = h * shape_of(call, ROI_FULL)[3] + w;
            if (call->operation == ROI_POOL_FORWARD) {
                double value = get(c, ROI_FULL, b->image, cell).real;
                if (value > best)
                    best = value, c->indices[at] = cell;
                c->results[at] = ref_exactly(ref_real(best));
            } else if (get(c, ROI_INDICES, number, bin).integer != cell) {
                continue;
            } else if (call->operation == ROI_POOL_BACKWARD) {
                ref_add(&c->results[b->image * plane_of(call, ROI_FULL) + cell],
                        get(c, ROI_POOLED, number, bin));
            } else {
                ref_add(&c->results[at], get(c, ROI_FULL, b->image, cell));
            }
        }
}

static int64_t count_in_bin(const side *s, int64_t bin) {
    int64_t count = 0;
    for (int64_t i = 0; i < s->count; i++)
        count += s->samples[i].bin == bin;
    return count;
}

static void run_box(const channel *c, const box *b, int64_t number) {
    const roi_call *call = c->call;
    const side *down = &b->sides[0], *across = &b->sides[1];
    bool aligns = call->operation < ROI_POOL_FORWARD;
    for (int64_t i = 0; i < down->count; i++)
        for (int64_t j = 0; j < across->count; j++)
            (aligns ? align : pool)(c, b, number, &down->samples[i], &across->samples[j]);
    int64_t bins = plane_of(call, ROI_POOLED), columns = call->roi.output[1];
    for (int64_t bin = 0; aligns && call->roi.mode == CLPOOL_ROI_ONNX_MAX && bin < bins; bin++)
        if (count_in_bin(down, bin / columns) < down->per_bin ||
            count_in_bin(across, bin % columns) < across->per_bin)
            take_larger(&c->results[number * bins + bin], 0);
}

static bool compare(const channel *c, char *message) {
    const roi_call *call = c->call;
    roi_role role = roi_output_of(call->operation);
    const clpool_tensor *view = &call->tensors[role].view;
    int64_t plane = plane_of(call, role);
    for (int64_t i = 0; i < view->shape[0] * plane; i++) {
        int64_t element = (i / plane * view->shape[1] + c->number) * plane + i % plane;
        if (call->before)
            ref_add(&c->results[i],
                    ref_load(view->dtype, call->before, ref_position(view, element)));
        ref_value found = get(c, role, i / plane, i % plane);
        bool has_indices =
            call->operation == ROI_POOL_FORWARD && call->tensors[ROI_INDICES].view.rank;
        int64_t index =
            has_indices ? get(c, ROI_INDICES, i / plane, i % plane).integer : c->indices[i];
        if (!ref_accepts(&c->results[i], view->dtype, found) || index != c->indices[i]) {
            snprintf(message, REF_MESSAGE_SIZE,
                     "element %" PRId64 " is %.9g with the index %" PRId64
                     ", not %.9g with %" PRId64,
                     element, found.real, index, c->results[i].value.real, c->indices[i]);
            return false;
        }
    }
    return true;
}

bool roi_verify(const roi_call *call, int64_t step, char message[REF_MESSAGE_SIZE]) {
    roi_role role = roi_output_of(call->operation);
    int64_t box_count = shape_of(call, ROI_BOXES)[0],
            count = shape_of(call, role)[0] * plane_of(call, role);
    box *boxes = must_have(calloc((size_t)box_count + 1, sizeof *boxes));
    for (int64_t i = 0; i < box_count; i++)
        boxes[i] = lay_box(call, i);
    channel c = {call, shape_of(call, ROI_FULL)[1] - 1,
                 must_have(calloc((size_t)count + 1, sizeof *c.results)),
                 must_have(calloc((size_t)count + 1, sizeof *c.indices))};
    bool right = true;
    for (; right && c.number >= 0; c.number -= step) {
        for (int64_t i = 0; i < count; i++)
            c.results[i] = (ref_result){0}, c.indices[i] = -1;
        for (int64_t i = 0; i < box_count; i++)
            run_box(&c, &boxes[i], i);
        right = compare(&c, message);
    }
    for (int64_t i = 0; i < 2 * box_count; i++)
        free(boxes[i / 2].sides[i % 2].samples);
    free(boxes);
    free(c.results);
    free(c.indices);
    return right;
}
