/* The reference of batch and group normalisation. */
#include "reference/layers.h"

/* The elements that share their statistics: `runs` of `length`, which start `pitch` apart. */
typedef struct members {
    int64_t first, runs, length, pitch, plane, channels;
} members;

#define EACH_MEMBER(e, m)                                                                          \
    for (int64_t run_ = 0, (e) = (m).first; run_ < (m).runs; (e) = (m).first + ++run_ * (m).pitch) \
        for (int64_t left_ = (m).length; left_ > 0; left_--, (e)++)

static int64_t count_sets(const ref_tensor *x, int64_t groups) {
    return groups ? x->view.shape[0] * groups : x->view.shape[1];
}

static members members_of(const ref_tensor *x, int64_t groups, int64_t set) {
    int64_t plane = ref_count(x, 2, CLPOOL_MAX_RANK), channels = x->view.shape[1];
    int64_t length = groups ? channels / groups * plane : plane;
    return (members){set * length, groups ? 1 : x->view.shape[0], length, channels * plane, plane,
                     channels};
}

static int64_t channel_of(const members *m, int64_t element) {
    return element / m->plane % m->channels;
}

void ref_norm(ref_judge *judge, const clpool_norm *norm, const clpool_epilogue *epilogue,
              const ref_tensor *t) {
    for (int64_t set = 0; set < count_sets(t, norm->groups); set += judge->step) {
        members m = members_of(t, norm->groups, set);
        double count = (double)(m.runs * m.length), mean = 0, squares = 0;
        EACH_MEMBER (e, m)
            mean += ref_number(t, e, 0) / count;
        EACH_MEMBER (e, m)
            squares += pow(ref_number(t, e, 0) - mean, 2);
        double roundings = ref_roundings(m.runs * m.length),
               deviation = sqrt(ref_number(&t[8], set, squares / count) + norm->eps);
        ref_estimate centre = {ref_number(&t[7], set, mean),
                               roundings * (fabs(mean) + 2 * deviation)};
        ref_expect(judge, "mean", &t[4], set, count || t[7].view.rank ? centre : (ref_estimate){0});
        ref_expect(judge, "rstd", &t[5], set,
                   (ref_estimate){1 / deviation, 4 * roundings / deviation});
        EACH_MEMBER (e, m) {
            double gain = ref_number(&t[1], channel_of(&m, e), 1) / deviation,
                   bias = ref_number(&t[2], channel_of(&m, e), 0);
            double scaled = (ref_number(t, e, 0) - centre.value) * gain,
                   residual = ref_number(&t[6], e, 0);
            ref_estimate sum = {scaled + bias + residual, fabs(gain) * centre.error +
                                                              4 * roundings * fabs(scaled) +
                                                              2 * (fabs(bias) + fabs(residual))};
            ref_expect(judge, "y", &t[3], e, ref_activate(epilogue, sum));
        }
    }
}

static double normalized(const clpool_norm *norm, const ref_tensor *t, const members *m,
                         int64_t element) {
    int64_t set =
        norm->groups ? element / (m->channels / norm->groups * m->plane) : channel_of(m, element);
    return (ref_number(t, element, 0) - ref_number(&t[2], set, 0)) * ref_number(&t[3], set, 0);
}

static double weighted(const ref_tensor *t, const members *m, int64_t element) {
    return ref_number(&t[4], element, 0) * ref_number(&t[1], channel_of(m, element), 1);
}

void ref_norm_backward(ref_judge *judge, const clpool_norm *norm, const ref_tensor *t) {
    for (int64_t channel = 0; channel < t->view.shape[1]; channel += judge->step) {
        members m = members_of(t, 0, channel);
        ref_sum plain = {0}, products = {0};
        EACH_MEMBER (e, m) {
            ref_include(&plain, ref_number(&t[4], e, 0));
            ref_include(&products, ref_number(&t[4], e, 0) * normalized(norm, t, &m, e));
        }
        ref_expect(judge, "gweight", &t[6], channel, ref_total(&products, 1));
        ref_expect(judge, "gbias", &t[7], channel, ref_total(&plain, 1));
    }
    for (int64_t set = 0; set < count_sets(t, norm->groups); set += judge->step) {
        members m = members_of(t, norm->groups, set);
        ref_sum plain = {0}, products = {0};
        EACH_MEMBER (e, m) {
            ref_include(&plain, norm->groups || norm->training ? weighted(t, &m, e) : 0);
            ref_include(&products, norm->groups || norm->training
                                       ? weighted(t, &m, e) * normalized(norm, t, &m, e)
                                       : 0);
        }
        ref_estimate first = ref_total(&plain, (double)plain.terms),
                     second = ref_total(&products, (double)plain.terms);
        double rstd = ref_number(&t[3], set, 0);
        EACH_MEMBER (e, m) {
            double own = weighted(t, &m, e), unit = normalized(norm, t, &m, e);
            ref_expect(
                judge, "gx", &t[5], e,
                (ref_estimate){rstd * (own - first.value - unit * second.value),
                               2 * fabs(rstd) *
                                   (2 * fabs(own) + first.error + fabs(unit) * second.error)});
        }
    }
}
