/* What a kernel applies to its results before it rounds and stores them. NaN stays NaN. Expects the
 * macros of types.h, for a floating-point type, and takes from the engine:
 *   ACTIVATION  an ACTIVATION_ constant, if the call has one */
#ifndef CLP_KERNELS_EPILOGUE_H
#define CLP_KERNELS_EPILOGUE_H

#include "scalars.h"
#include "types.h"

#ifndef ACTIVATION
#define ACTIVATION ACTIVATION_NONE
#endif

INLINE values activate(values v, const clp_epilogue_arguments *epilogue) {
    values alpha = VALUES(REAL(epilogue->alpha)), beta = VALUES(REAL(epilogue->beta));
    if (ACTIVATION == ACTIVATION_RELU)
        return v < VALUES(0) ? VALUES(0) : v;
    if (ACTIVATION == ACTIVATION_CLAMP) {
        v = v < alpha ? alpha : v;
        return v > beta ? beta : v;
    }
    if (ACTIVATION == ACTIVATION_LEAKY_RELU)
        return v > VALUES(0) ? v : v * alpha;
    return ACTIVATION == ACTIVATION_SILU ? v / (VALUES(1) + exp(-v)) : v;
}

#endif
