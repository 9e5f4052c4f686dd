/* What the seeded tests share with ROI pooling's cases. */
#ifndef CASES_ROI_H
#define CASES_ROI_H

#include "reference/roi.h"

const char *roi_operation_name(int operation);

/* A tensor of rank 0 is passed as NULL. */
clpool_status invoke_roi(clpool_runtime *runtime, const roi_call *call,
                         const clpool_launch *launch);

#endif
