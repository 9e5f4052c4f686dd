/* A call's epilogue: see include/clpool/epilogue.h and kernels/lib/epilogue.h. */
#ifndef CLP_ENGINE_EPILOGUE_H
#define CLP_ENGINE_EPILOGUE_H

#include "lib/scalars.h"

#include <clpool/epilogue.h>
#include <clpool/runtime.h>

struct clp_call;

/* Checks what is no part of a plan's key, and puts the launch's epilogue in the call. */
clpool_status clp_add_epilogue(struct clp_call *call, const clpool_launch *launch);

/* Checks it against the tensors, which the family has checked. */
clpool_status clp_check_epilogue(const struct clp_call *call);

/* The activation on the host, for known answers. */
double clp_activate(const clpool_epilogue *epilogue, double x);

#endif
