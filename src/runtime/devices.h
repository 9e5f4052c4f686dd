/* Finding and describing devices. */
#ifndef CLP_RUNTIME_DEVICES_H
#define CLP_RUNTIME_DEVICES_H

#include <clpool/runtime.h>

clpool_status clp_describe_device(cl_device_id id, clpool_device *device);

/* `request` is clpool_options.device. */
clpool_status clp_choose_device(const char *request, clpool_device *device);

#endif
