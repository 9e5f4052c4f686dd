/* The device that a command runs on. */
#ifndef COMMAND_DEVICE_H
#define COMMAND_DEVICE_H

#include "array.h"
#include "command.h"

#define DEVICE_FLAG                                                                                \
    { "device", "DEVICE", "a number from 'clpool devices', gpu, cpu, or part of a name" }

extern const flag device_flags[]; /* --device and --variant */

/* For --dtype and --layout, in the order of the library's enumerations. */
extern const char *const float_type_names[], *const layout_names[];

/* What the devices command prints. */
bool say_devices(void);

/* `options` is for anything but the choice of device. */
bool open_device(const arguments *args, clpool_options options, clpool_runtime **runtime);

/* The launch settings that --variant asks for. */
clpool_launch launch_from_flags(const arguments *args);

/* Gives the array a buffer, if it has none, and copies its data there. */
bool upload_array(clpool_runtime *runtime, array *values);

/* Creates an array, on both sides, for an operation to fill. */
bool create_result(clpool_runtime *runtime, clpool_tensor description, array *result);
bool download_array(clpool_runtime *runtime, const array *result);

#endif
