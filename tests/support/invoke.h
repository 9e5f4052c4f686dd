/* Calls the library function that a reference operation stands for. */
#ifndef SUPPORT_INVOKE_H
#define SUPPORT_INVOKE_H

#include "reference/reference.h"

#include <clpool/runtime.h>

/* A tensor whose view is all zero is passed as NULL. */
clpool_status invoke(clpool_runtime *runtime, const ref_call *call, const clpool_launch *launch);

#endif
