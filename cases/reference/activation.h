/* The activations of epilogue.h, in double precision. */
#ifndef REFERENCE_ACTIVATION_H
#define REFERENCE_ACTIVATION_H

#include <clpool/epilogue.h>

/* The value and its error, which is counted in epsilons of the type that sums have. */
typedef struct ref_estimate {
    double value, error;
} ref_estimate;

ref_estimate ref_activate(const clpool_epilogue *epilogue, ref_estimate x);

#endif
