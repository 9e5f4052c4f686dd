/* What both resampling kernels know of a call. With BACKWARD, that and the three axes' RULE_D,
 * RULE_H and RULE_W are compiled in. An integer DTYPE stands for any type of its size, which is
 * copied. */
#ifndef CLP_KERNELS_RESAMPLE_CALL_H
#define CLP_KERNELS_RESAMPLE_CALL_H

#include "../lib/lanes.h"

#if IS_FLOAT
#define COORDINATE VALUE
#define SCALE_OF(axis) REAL((axis)->scale)
#else
#define COORDINATE float
#define SCALE_OF(axis) (axis)->scale.single
#endif

#include "taps.h"

/* The arguments of find_taps() and tap_at() that say which axis is meant. */
#ifdef BACKWARD
#define AXIS_D &k->d, RULE_D, BACKWARD
#define AXIS_H &k->h, RULE_H, BACKWARD
#define AXIS_W &k->w, RULE_W, BACKWARD
#else
#define AXIS_D &k->d, k->d.rule, k->backward
#define AXIS_H &k->h, k->h.rule, k->backward
#define AXIS_W &k->w, k->w.rule, k->backward
#endif

#define OUT_LENGTH(axis) (k->backward ? k->axis.x : k->axis.y)

/* What a result with no taps is. */
#define BORDER (IS_FLOAT ? VALUES(0) : VALUES((stored)k->scalars.border))

#endif
