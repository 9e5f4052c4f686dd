/* A whole family in one small file, which works in place, and has a scalar and an epilogue. */
#ifndef TESTS_AXPY_H
#define TESTS_AXPY_H

#include "engine/epilogue.h"

#include <clpool/tensor.h>

/* z = epilogue(a * x + y), over vectors. z may be y, but not x. Besides "runs" and "general" there
 * are two variants that are wrong on purpose: "forgets_a" and "forgets_epilogue". */
clpool_status axpy(clpool_runtime *runtime, double a, const clpool_tensor *x,
                   const clpool_tensor *y, const clpool_tensor *z, clpool_epilogue epilogue,
                   const clpool_launch *launch);

/* How often a call has been put in canonical form, which a remembered plan spares it. */
extern int axpy_poses;

#endif
