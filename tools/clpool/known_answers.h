/* The self-test's cases: inputs tiled from literal patterns, and what each operation must give. */
#ifndef COMMAND_KNOWN_ANSWERS_H
#define COMMAND_KNOWN_ANSWERS_H

#include "array.h"

typedef enum quantity {
    NO_QUANTITY,
    /* Inputs of the full and the pooled size, and gradients for them. */
    X,
    GX,
    GY,
    /* Answers of the pooled size. */
    MAXIMA,
    INDICES,
    GX_AT_MAXIMA,
    GX_AT_TIES,
    SUMS,
    AVERAGES,
    NORMS,
    NORM_GGY,
    /* Answers of the full size. */
    UNPOOLED,
    MAX_GRADIENT,
    TIED_GRADIENT,
    SUM_GRADIENT,
    AVERAGE_GRADIENT,
    NORM_GRADIENT,
    NORM_SECOND_GRADIENT,
    QUANTITY_COUNT,
} quantity;

/* Norms are L2. */
#define KNOWN_POWER 2.0

typedef struct known_case {
    char name[64];
    clpool_window window;
    array known[QUANTITY_COUNT];
} known_case;

/* The cases differ in window, layout and index format, so that every variant suits some. */
size_t known_case_count(void);
/* Where to start looking: a variant for wide windows may take narrow ones too, with idle lanes. */
size_t first_known_case(const char *variant);
bool known_case_create(size_t position, known_case *created);
void known_case_free(known_case *freed);

/* How far a right answer may lie from `known`; 0 for all that need no division or root. */
double known_tolerance(quantity which, double known);

#endif
