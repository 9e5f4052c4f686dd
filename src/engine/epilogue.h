/* An activation that a call's kernels apply before they store: see kernels/lib/epilogue.h. */
#ifndef CLP_ENGINE_EPILOGUE_H
#define CLP_ENGINE_EPILOGUE_H

#include "lib/scalars.h"

#include <clpool/runtime.h>

/* All zero is none. Only the activation is part of a plan's key, so the public function checks the
 * numbers. */
typedef struct clp_epilogue {
    int activation; /* an ACTIVATION_ constant */
    double alpha, beta;
} clp_epilogue;

struct clp_call;

clpool_status clp_check_epilogue(const struct clp_call *call, const clpool_launch *launch);

/* The same on the host, for known answers. */
double clp_activate(const clp_epilogue *epilogue, double value);

#endif
