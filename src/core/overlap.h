/* Whether strided tensors share memory. The questions need clp_check_tensor() first. */
#ifndef CLP_CORE_OVERLAP_H
#define CLP_CORE_OVERLAP_H

#include <clpool/tensor.h>

/* False only if no two elements can coincide: each stride clears all the smaller ones. */
bool clp_may_overlap_itself(const clpool_tensor *tensor);

/* clp_check_tensor(), and for one that is `written`, that it does not overlap itself. */
clpool_status clp_check_operand(const char *name, const clpool_tensor *tensor, bool written);

/* For tensors whose buffers start at these byte addresses of one memory. Interleaved views, such as
 * two ranges of channels, are told apart. A search that runs too long answers true. */
bool clp_may_overlap(const clpool_tensor *a, int64_t a_address, const clpool_tensor *b,
                     int64_t b_address);

#endif
