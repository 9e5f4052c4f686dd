/* The reference of resizing and padding, as a weight for each pair of cells along an axis. */
#include "reference/layers.h"

typedef struct resampling {
    const clpool_resizing *resizing;
    const clpool_border *border;
    bool backward;
    const ref_tensor *t;
} resampling;

static int64_t padded_source(const clpool_border *border, int64_t cell, int64_t length) {
    if (border->mode == CLPOOL_BORDER_CONSTANT || (cell >= 0 && cell < length))
        return cell;
    if (border->mode == CLPOOL_BORDER_CIRCULAR)
        return (cell + length) % length;
    int64_t edge = cell < 0 ? 0 : length - 1;
    return border->mode == CLPOOL_BORDER_REFLECT ? 2 * edge - cell : edge;
}

/* Of x's cell `from` in y's cell `to`. The error is that of a linear one's coordinate. */
static ref_estimate weight_of(const resampling *r, int axis, int64_t from, int64_t to) {
    int64_t x = r->t[0].view.shape[axis], y = r->t[1].view.shape[axis];
    if (r->border)
        return (ref_estimate){padded_source(r->border, to - r->border->low[axis - 2], x) == from,
                              0};
    if (r->resizing->mode != CLPOOL_LINEAR) {
        float place =
            ((float)to + (r->resizing->mode == CLPOOL_NEAREST ? 0 : 0.5F)) * ((float)x / (float)y);
        return (ref_estimate){fmin(floorf(place), (double)x - 1) == (double)from, 0};
    }
    double place = r->resizing->align_corners ? (double)(to * (x - 1)) / fmax((double)y - 1, 1)
                                              : ((double)to + 0.5) * (double)x / (double)y - 0.5;
    double distance = fabs(fmin(fmax(place, 0), (double)x - 1) - (double)from);
    return (ref_estimate){fmax(1 - distance, 0), distance < 1.01 ? 2 * fabs(place) + 4 : 0};
}

/* Blends the input's block number `block` along the axes from this one on. */
static ref_estimate blend(const resampling *r, const int64_t *at, int axis, int64_t block,
                          bool *found) {
    const ref_tensor *in = &r->t[r->backward];
    if (axis == in->view.rank) {
        *found = true;
        return (ref_estimate){ref_number(in, block, 0), 0};
    }
    ref_sum sum = {0};
    double error = 0;
    for (int64_t cell = 0; cell < in->view.shape[axis]; cell++) {
        ref_estimate weight =
            weight_of(r, axis, r->backward ? at[axis] : cell, r->backward ? cell : at[axis]);
        if (weight.value == 0 && weight.error == 0)
            continue;
        ref_estimate part = blend(r, at, axis + 1, block * in->view.shape[axis] + cell, found);
        ref_include(&sum, weight.value * part.value);
        error += weight.value * part.error + weight.error * fabs(part.value);
    }
    return (ref_estimate){sum.value, error + (double)(sum.terms - 1) * sum.size};
}

void ref_resample(ref_judge *judge, const clpool_resizing *resizing, const clpool_border *border,
                  bool backward, const ref_tensor *t) {
    const resampling r = {resizing, border, backward, t};
    const ref_tensor *out = &t[!backward];
    for (int64_t e = 0; e < ref_element_count(&out->view); e += judge->step) {
        int64_t at[CLPOOL_MAX_RANK] = {0}, plane = e;
        for (int axis = out->view.rank - 1; axis >= 2; plane /= out->view.shape[axis--])
            at[axis] = plane % out->view.shape[axis];
        bool found = false;
        ref_estimate wanted = blend(&r, at, 2, plane, &found);
        ref_expect(judge, backward ? "gx" : "y", out, e,
                   found || backward || !border ? wanted : (ref_estimate){border->value, 0});
    }
}
