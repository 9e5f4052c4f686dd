/* The references of the optimisers, and of the random bits. */
#include "reference/layers.h"

static double gradient_of(const clpool_optimizer *o, const ref_tensor *t, int64_t e) {
    return ref_number(&t[1], e, 0) * (o->maximize ? -1 : 1) +
           (o->decoupled_weight_decay ? 0 : o->weight_decay * ref_number(t, e, 0));
}

static double size_at(const ref_tensor *t, int64_t e) {
    return fabs(ref_number(t, e, 0)) + fabs(ref_number(&t[1], e, 0)) +
           fabs(ref_number(&t[2], e, 0));
}

void ref_sgd(ref_judge *judge, const clpool_optimizer *o, const ref_tensor *t) {
    for (int64_t e = 0; e < ref_element_count(&t->view); e += judge->step) {
        double gradient = gradient_of(o, t, e);
        double velocity =
            o->step == 1 ? gradient
                         : o->momentum * ref_number(&t[2], e, 0) + (1 - o->dampening) * gradient;
        double change =
            o->learning_rate * (o->nesterov ? gradient + o->momentum * velocity : velocity);
        ref_expect(judge, "the value", &t[3], e,
                   (ref_estimate){ref_number(t, e, 0) - change, 4 * size_at(t, e)});
        ref_expect(judge, "the mean", &t[4], e, (ref_estimate){velocity, 4 * size_at(t, e)});
    }
}

void ref_adam(ref_judge *judge, const clpool_optimizer *o, const ref_tensor *t) {
    for (int64_t e = 0; e < ref_element_count(&t->view); e += judge->step) {
        double gradient = gradient_of(o, t, e), size = size_at(t, e);
        double mean = o->beta1 * ref_number(&t[2], e, 0) + (1 - o->beta1) * gradient;
        double square = o->beta2 * ref_number(&t[3], e, 0) + (1 - o->beta2) * gradient * gradient;
        double rate = o->learning_rate / (1 - pow(o->beta1, (double)o->step)) /
                      (sqrt(square / (1 - pow(o->beta2, (double)o->step))) + o->eps);
        double kept = ref_number(t, e, 0) *
                      (1 - o->decoupled_weight_decay * o->learning_rate * o->weight_decay);
        ref_expect(judge, "the value", &t[4], e,
                   (ref_estimate){kept - rate * mean, 4 * size * (1 + 4 * rate)});
        ref_expect(judge, "the mean", &t[5], e, (ref_estimate){mean, 4 * size});
        ref_expect(judge, "the square", &t[6], e,
                   (ref_estimate){square, 4 * (square + (1 - o->beta2) * size * size)});
    }
}

uint64_t ref_random_bits(const clpool_random *stream, int64_t element) {
    static const unsigned turns[] = {13, 15, 26, 6, 17, 29, 16, 24};
    uint64_t counter = stream->offset + (uint64_t)element;
    uint32_t keys[3] = {(uint32_t)stream->seed, (uint32_t)(stream->seed >> 32)};
    keys[2] = keys[0] ^ keys[1] ^ 0x1bd11bda;
    uint32_t first = (uint32_t)counter + keys[0], second = (uint32_t)(counter >> 32) + keys[1];
    for (unsigned round = 1; round <= 20; round++) {
        unsigned turn = turns[(round - 1) % 8];
        first += second;
        second = (second << turn | second >> (32 - turn)) ^ first;
        if (round % 4 == 0) {
            first += keys[round / 4 % 3];
            second += keys[(round / 4 + 1) % 3] + round / 4;
        }
    }
    return (uint64_t)first << 32 | second;
}
