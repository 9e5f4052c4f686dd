/* Descriptions drawn from a fuzzer's bytes. Zeros, and the bytes' end, give small valid ones. */
#ifndef TESTS_FUZZ_DRAW_H
#define TESTS_FUZZ_DRAW_H

#include <clpool/window.h>

typedef struct source {
    const uint8_t *next, *end;
} source;

int draw_below(source *from, int limit);

/* True for one byte in 16. */
bool draw_rarely(source *from);

/* Mostly small and not negative; else near a power of two of either sign, or any at all. */
int64_t draw_number(source *from);

/* One more than that. */
int64_t draw_length(source *from);

/* Mostly from 0 to 2; else any number, or one that is not finite, huge or tiny. */
double draw_real(source *from);

/* Mostly one of the `count` valid values. */
int draw_choice(source *from, int count);

clpool_window draw_window(source *from);
clpool_tensor draw_tensor(source *from, int rank);

/* Rarely changes the offset, a stride, a size, the type or the rank. Tells whether it did. */
bool draw_damage(source *from, clpool_tensor *tensor);

#endif
