/* What a case's tensors hold before the call. */
#ifndef SUPPORT_CONTENTS_H
#define SUPPORT_CONTENTS_H

#include "support/case.h"

/* Fills the inputs, and outputs that are added to. Where the operation takes both x and y, y is
 * what x pools to. */
void fill_tensors(const test_case *test, const ref_call *call);

#endif
