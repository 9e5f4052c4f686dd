/* Lp pooling: y = (c * sum f(x))^(1/p), where f(x) is x^p or |x|^p and c is the window's scale.
 * With u = f'(x) / p, the slope dy/dx is c * y^(1-p) * u.
 *
 * Each product is allowed the errors of its powers and a few roundings, and is then summed like any
 * other term. The root is monotonic, so it maps the ends of the sum's interval to those of y's. */
#include "reference/plane.h"

#include <math.h>

/* Relative errors in epsilons. OpenCL 1.2 allows 16 ulp for pow() and 2.5 for a division. */
enum {
    POW_ERROR = 16,
    DIVISION_ERROR = 3,
    PRODUCT_ERROR = 2 * DIVISION_ERROR
};

typedef struct {
    double value;
    double error; /* relative */
} factor;

/* The base may be a quotient, whose error the exponent multiplies. The exponent comes from a
 * rounded p, and its error is multiplied by the base's logarithm. */
static factor power(double base, double exponent, double exponent_error) {
    double logarithm = base != 0 && isfinite(base) ? fabs(log(fabs(base))) : 0;
    return (factor){pow(base, exponent),
                    POW_ERROR + DIVISION_ERROR * fabs(exponent) + exponent_error * logarithm};
}

static factor power_near_p(const ref_plane *plane, double base, double exponent) {
    return power(base, exponent, fabs(exponent) + plane->call->p);
}

static factor times(factor a, factor b) {
    return (factor){a.value * b.value, a.error + b.error + 1};
}

static factor exact(double value) {
    return (factor){value, 0};
}

static void add_product(ref_result *sum, factor product) {
    ref_add_scaled(sum, product.value, fabs(product.value) * (product.error + PRODUCT_ERROR));
}

static bool is_norm(const ref_plane *plane) {
    return plane->call->window.lp_rule == CLPOOL_LP_NORM;
}

static factor scale_of(const ref_plane *plane) {
    if (is_norm(plane))
        return exact(1);
    int64_t whole = ref_count_slots(plane->geometry, plane->output, CLPOOL_DIVIDE_WINDOW);
    int64_t counted =
        ref_count_slots(plane->geometry, plane->output, plane->call->window.divisor_rule);
    return (factor){(double)whole / (double)counted, DIVISION_ERROR};
}

static double base_of(const ref_plane *plane, int64_t cell) {
    double x = plane->in[REF_X][cell].real;
    return is_norm(plane) ? fabs(x) : x;
}

void ref_lp(const ref_plane *plane) {
    double p = plane->call->p;
    ref_result sum = {0};
    for (int64_t i = 0; i < plane->cell_count; i++)
        add_product(&sum, times(scale_of(plane), power(base_of(plane, plane->cells[i]), p, p)));
    ref_result *y = &plane->target[plane->output];
    if (p == 1) {
        *y = sum;
        return;
    }
    double epsilon = ref_epsilon(plane->dtype);
    double size = fabs(sum.value.real);
    double slack = ref_error(&sum) * epsilon;
    /* The root of a sum that cancels may be NaN or not, as its rounding falls. */
    y->unspecified = size < slack;
    factor root = power(sum.value.real, 1 / p, (1 + DIVISION_ERROR) / p);
    double spread = (pow(size + slack, 1 / p) - pow(size - slack, 1 / p)) / epsilon;
    ref_add_scaled(y, root.value, spread + fabs(root.value) * root.error);
}

static double y_of(const ref_plane *plane) {
    return plane->in[REF_Y][plane->output].real;
}

/* c * y^(1-p) */
static factor window_factor(const ref_plane *plane) {
    return times(scale_of(plane), power_near_p(plane, y_of(plane), 1 - plane->call->p));
}

static factor slope_of(const ref_plane *plane, int64_t cell) {
    double x = plane->in[REF_X][cell].real;
    factor u = power_near_p(plane, base_of(plane, cell), plane->call->p - 1);
    if (is_norm(plane))
        u.value *= (x > 0) - (x < 0);
    return times(window_factor(plane), u);
}

/* The derivative of this order does not exist at infinity, nor at 0 for small powers. */
static bool is_singular(const ref_plane *plane, int64_t cell, int order) {
    double p = plane->call->p;
    double x = plane->in[REF_X][cell].real;
    return !isfinite(x) || isinf(y_of(plane)) || (x == 0 && p < order && p != 1);
}

void ref_lp_backward(const ref_plane *plane) {
    if (y_of(plane) == 0)
        return;
    factor gy = exact(plane->in[REF_GY][plane->output].real);
    for (int64_t i = 0; i < plane->cell_count; i++) {
        int64_t cell = plane->cells[i];
        add_product(&plane->target[cell], times(gy, slope_of(plane, cell)));
        plane->target[cell].unspecified |= is_singular(plane, cell, 1);
    }
}

/* With s for the slopes, ggy = sum(ggx * s). Differentiating gy * ggy by a cell gives
 * gy * (p-1) * (c * y^(1-p) * x^(p-2) * ggx - s * ggy / y). */
void ref_lp_double_backward(const ref_plane *plane) {
    if (y_of(plane) == 0)
        return;
    double p = plane->call->p;
    const ref_value *ggx = plane->in[REF_GGX];
    ref_result *ggy = &plane->out[REF_GGY][plane->output];
    for (int64_t i = 0; i < plane->cell_count; i++) {
        int64_t cell = plane->cells[i];
        add_product(ggy, times(exact(ggx[cell].real), slope_of(plane, cell)));
        bool zero_times_nan = ggx[cell].real == 0 && isnan(y_of(plane));
        ggy->unspecified |= is_singular(plane, cell, 1) || zero_times_nan;
    }
    if (p == 1)
        return;
    factor weight = {plane->in[REF_GY][plane->output].real * (p - 1), 2 + p / fabs(p - 1)};
    for (int64_t i = 0; i < plane->cell_count; i++) {
        int64_t cell = plane->cells[i];
        ref_result *gx = &plane->out[REF_GX][cell];
        factor bend = times(window_factor(plane), power_near_p(plane, base_of(plane, cell), p - 2));
        add_product(gx, times(times(weight, bend), exact(ggx[cell].real)));
        factor through_y =
            times(times(weight, slope_of(plane, cell)), (factor){-1 / y_of(plane), DIVISION_ERROR});
        add_product(gx, times(through_y, exact(ggy->value.real)));
        gx->error += fabs(through_y.value) * ref_error(ggy);
        gx->unspecified |= ggy->unspecified || is_singular(plane, cell, 2);
    }
}
