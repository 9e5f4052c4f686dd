/* Finding and describing devices. */
#ifndef CLP_RUNTIME_DEVICES_H
#define CLP_RUNTIME_DEVICES_H

#include <clpool/runtime.h>

/* Describes the device of a caller's queue, or refuses one that cannot run the kernels. */
clpool_status clp_adopt_device(cl_device_id id, clpool_device *device);

/* `request` is clpool_options.device. */
clpool_status clp_choose_device(const char *request, clpool_device *device);

#endif
