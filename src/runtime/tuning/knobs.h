/* The parts of a launch's shape that tuning may set. A plan reads those that it has a use for,
 * and gives the same results with any of their values, which tuning/settings.c lists. */
#ifndef CLP_TUNING_KNOBS_H
#define CLP_TUNING_KNOBS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum clp_knob {
    CLP_KNOB_STRIP,     /* rows of windows in a block: 1, 2 or 4 */
    CLP_KNOB_STREAMING, /* 1 to store past a CPU's cache where alignment allows, 0 not to */
    CLP_KNOB_RUNS,      /* runs of work for each core of a CPU */
    CLP_KNOB_GROUP,     /* work-items in a GPU's group: a power of two from 32 to 256 */
    CLP_KNOB_COUNT
} clp_knob;

/* Starts as {0}, with none set. */
typedef struct clp_knobs {
    bool set[CLP_KNOB_COUNT];
    int32_t values[CLP_KNOB_COUNT];
} clp_knobs;

static inline int64_t clp_knob_or(const clp_knobs *knobs, clp_knob knob, int64_t usual) {
    return knobs->set[knob] ? knobs->values[knob] : usual;
}

#endif
