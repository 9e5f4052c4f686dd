/* Hands the library a call that is described for the reference. */
#ifndef CASES_INVOKE_POOLING_H
#define CASES_INVOKE_POOLING_H

#include "reference/reference.h"

#include <clpool/runtime.h>

/* A tensor that is all zero is passed as NULL. */
clpool_status invoke_pooling(clpool_runtime *runtime, const ref_call *call,
                             const clpool_launch *launch);

#endif
