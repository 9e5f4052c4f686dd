/* What the references that compare as they go are written with. */
#ifndef REFERENCE_EXPECTATION_H
#define REFERENCE_EXPECTATION_H

#include "reference/activation.h"
#include "reference/elements.h"

#include <math.h>

enum {
    REF_MESSAGE_SIZE = 256
};

/* `message` starts empty, and gets the first wrong element. */
typedef struct ref_judge {
    int64_t step; /* 1 to compare everything; an odd one meets every lane of a vector */
    char message[REF_MESSAGE_SIZE];
} ref_judge;

/* An element of any type, by its row-major number. A tensor with no axes stands for `absent`. */
double ref_number(const ref_tensor *tensor, int64_t element, double absent);

/* Passes for a tensor with no axes. */
void ref_expect(ref_judge *judge, const char *name, const ref_tensor *tensor, int64_t element,
                ref_estimate wanted);

/* The product of some lengths of a tensor: from axis `first` up to `end`. */
int64_t ref_count(const ref_tensor *tensor, int first, int end);

/* A sum in chunks of 64. */
typedef struct ref_sum {
    double value, size;
    int64_t terms;
} ref_sum;

static inline void ref_include(ref_sum *sum, double term) {
    sum->value += term;
    sum->size += fabs(term);
    sum->terms++;
}

static inline double ref_roundings(int64_t terms) {
    return fmin((double)terms, 64) + (double)terms / 64 + 8;
}

static inline ref_estimate ref_total(const ref_sum *sum, double divisor) {
    return (ref_estimate){sum->value / divisor, ref_roundings(sum->terms) * sum->size / divisor};
}

#endif
