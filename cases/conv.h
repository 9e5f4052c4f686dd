/* What the benchmark's linked peer needs of convolution's cases. */
#ifndef CASES_CONV_H
#define CASES_CONV_H

#include "cases.h"
#include "reference/conv.h"

/* A call's operation is the conv_result that it gives, up to the double backward. */
conv_layer conv_layer_of(const case_call *call);

#endif
