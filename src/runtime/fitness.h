/* Whether a device can run the kernels at all. */
#ifndef CLP_RUNTIME_FITNESS_H
#define CLP_RUNTIME_FITNESS_H

#include <clpool/runtime.h>

/* Writes why it cannot, or "" if it can. */
clpool_status clp_find_unfitness(cl_device_id id, char *reason, size_t size);

#endif
