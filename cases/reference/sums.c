/* Averages and sums. */
#include "reference/plane.h"

static int64_t divisor_of(const ref_plane *plane) {
    const clpool_window *window = &plane->call->window;
    if (ref_signature_of(plane->call->operation)->family == REF_FAMILY_SUM)
        return 1;
    if (window->divisor)
        return window->divisor;
    return ref_count_slots(plane->geometry, plane->output, window->divisor_rule);
}

static void add_divided(ref_result *sum, ref_value term, int64_t divisor) {
    if (divisor == 1)
        ref_add(sum, term);
    else
        ref_add_scaled(sum, term.real / (double)divisor, 0);
}

static int64_t truncated_quotient(int64_t total, int64_t divisor) {
    /* Dividing INT64_MIN by -1 would trap. */
    return divisor == -1 ? (int64_t)(0 - (uint64_t)total) : total / divisor;
}

void ref_average(const ref_plane *plane) {
    ref_result result = plane->target[plane->output];
    int64_t divisor = divisor_of(plane);
    bool is_float = ref_is_float(plane->dtype);
    for (int64_t i = 0; i < plane->cell_count; i++)
        add_divided(&result, plane->source[plane->cells[i]], is_float ? divisor : 1);
    if (!is_float && plane->cell_count > 0)
        result.value = ref_integer(truncated_quotient(result.value.integer, divisor));
    plane->target[plane->output] = result;
}

void ref_quantized_average(const ref_plane *plane) {
    const clpool_quantization *q = &plane->call->quantization;
    int64_t sum = 0;
    for (int64_t i = 0; i < plane->cell_count; i++)
        sum += plane->source[plane->cells[i]].integer - q->zero_point;
    float ratio = q->output_scale ? (float)(q->scale / q->output_scale) : 1;
    float product = (float)sum * ratio;
    double steps = sum ? nearbyint(product / (double)divisor_of(plane)) : 0;
    double level =
        fmin(fmax(steps + q->output_zero_point, (double)ref_lowest(plane->dtype).integer),
             (double)ref_highest(plane->dtype).integer);
    plane->target[plane->output] = ref_exactly(ref_integer((int64_t)level));
}

void ref_spread(const ref_plane *plane) {
    int64_t divisor = divisor_of(plane);
    ref_value term = plane->source[plane->output];
    for (int64_t i = 0; i < plane->cell_count; i++)
        add_divided(&plane->target[plane->cells[i]], term, divisor);
}
