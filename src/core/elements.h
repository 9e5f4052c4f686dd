/* Host arrays of any element type as doubles, and seeded random numbers. */
#ifndef CLP_CORE_ELEMENTS_H
#define CLP_CORE_ELEMENTS_H

#include <clpool/tensor.h>

#include <math.h>
#include <string.h>

/* The relative error of rounding to the type; 0 for integers. */
double clp_roundoff(clpool_dtype dtype);

void clp_decode(clpool_dtype dtype, const void *elements, int64_t count, double *values);
double clp_element(clpool_dtype dtype, const void *elements, int64_t position);

/* Rounds to the nearest. For an integer type the values must be whole and in its range. */
void clp_encode(clpool_dtype dtype, const double *values, int64_t count, void *elements);

static inline bool clp_is_filled_with(const unsigned char *bytes, size_t size, unsigned char byte) {
    return bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* The root mean square of the finite values; 0 if there are none. */
double clp_typical_size(const double *values, int64_t count);

/* Number `position` of a stream, by SplitMix64. It also serves to name a new stream. */
static inline uint64_t clp_random_bits(uint64_t stream, int64_t position) {
    uint64_t bits = stream + ((uint64_t)position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* In [0, 1). */
static inline double clp_random_fraction(uint64_t stream, int64_t position) {
    return (double)(int64_t)(clp_random_bits(stream, position) >> 11) * 0x1p-53;
}

/* Of either sign and between 0.5 and 1 in size, so that no element hides behind a small weight. */
static inline double clp_random_weight(uint64_t stream, int64_t position) {
    double centred = clp_random_fraction(stream, position) - 0.5;
    return centred + copysign(0.5, centred);
}

#endif
