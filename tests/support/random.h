/* Seeded random numbers that are the same on every machine. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* One entry of an array. */
#define PICK(source, array) ((array)[random_between(source, 0, COUNT(array) - 1)])

typedef struct random_source {
    uint64_t state;
} random_source;

/* Each stream of a seed is a sequence of its own. */
random_source random_from(uint64_t seed, uint64_t stream);

uint64_t random_bits(random_source *source);

/* Both ends are included. */
int64_t random_between(random_source *source, int64_t low, int64_t high);

double random_real(random_source *source, double low, double high);
bool one_in(random_source *source, int64_t times);

#endif
