/* clpool: pooling, convolution and the layers between them, with gradients, on OpenCL 1.2.
 *
 * Rules that hold for the whole API:
 *  - A call that can fail returns a clpool_status; clpool_last_error() gives the reason. A refused
 *    call has enqueued nothing.
 *  - In windows, options and launch settings, zero means the default. Start every struct from
 *    {0} or a designated initialiser: `reserved` members must stay zero.
 *  - Later releases take new members out of `reserved`, and add constants to enums, so programs
 *    need no rebuilding. Expect statuses and names that these headers do not list.
 *  - Any thread may call any function at any time, on one runtime or several.
 *  - The library keeps no pointer to an argument after it returns, unless a function says so. */
#ifndef CLPOOL_CLPOOL_H
#define CLPOOL_CLPOOL_H

#include <clpool/base.h>
#include <clpool/cache.h>
#include <clpool/check.h>
#include <clpool/conv.h>
#include <clpool/elementwise.h>
#include <clpool/epilogue.h>
#include <clpool/frameworks.h>
#include <clpool/gather.h>
#include <clpool/indices.h>
#include <clpool/matmul.h>
#include <clpool/memory.h>
#include <clpool/norm.h>
#include <clpool/optimizer.h>
#include <clpool/pool.h>
#include <clpool/random.h>
#include <clpool/reduce.h>
#include <clpool/resample.h>
#include <clpool/roi.h>
#include <clpool/runtime.h>
#include <clpool/softmax.h>
#include <clpool/split.h>
#include <clpool/tensor.h>
#include <clpool/tuning.h>
#include <clpool/variants.h>
#include <clpool/window.h>

#endif
