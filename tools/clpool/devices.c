/* The devices command. */
#include "device.h"
#include "transcript.h"

#include <inttypes.h>
#include <stdlib.h>

static void say_device(size_t position, const clpool_device *device) {
    static const char *const kinds[] = {"CPU", "GPU", "other"};
    say("%zu: %s\n", position, device->name);
    say("   kind      %s, %d compute units, %s float64\n", kinds[device->kind],
        device->compute_units, device->has_float64 ? "with" : "without");
    say("   memory    %" PRId64 " MiB%s, at most %" PRId64 " MiB in one tensor\n",
        device->memory_bytes >> 20, device->shares_host_memory ? " shared with the host" : "",
        device->max_allocation_bytes >> 20);
    say("   platform  %s\n", device->platform);
    say("   driver    %s, %s\n", device->driver_version, device->opencl_version);
}

static bool say_unfit_devices(void) {
    size_t capacity = 0, count = 0;
    if (!succeeded(clpool_list_unfit_devices(NULL, 0, &capacity)))
        return false;
    clpool_unfit_device *devices = calloc(capacity + 1, sizeof *devices);
    bool ok = (devices || FAIL("there is not enough memory to list the devices")) &&
              succeeded(clpool_list_unfit_devices(devices, capacity, &count));
    for (size_t i = 0; ok && i < count && i < capacity; i++)
        say("passed over: %s\n   platform  %s\n   because   %s\n", devices[i].name,
            devices[i].platform, devices[i].reason);
    free(devices);
    return ok;
}

bool say_devices(void) {
    size_t capacity = 0, count = 0;
    if (!succeeded(clpool_list_devices(NULL, 0, &capacity)))
        return false;
    clpool_device *devices = calloc(capacity, sizeof *devices);
    bool ok = (devices || FAIL("there is not enough memory to list the devices")) &&
              succeeded(clpool_list_devices(devices, capacity, &count));
    for (size_t i = 0; ok && i < count && i < capacity; i++)
        say_device(i, &devices[i]);
    free(devices);
    return ok && say_unfit_devices();
}

static bool run(const arguments *args) {
    (void)args;
    return say_devices();
}

const command devices_command = {
    .name = "devices",
    .summary = "List the OpenCL devices, best first",
    .usage = "",
    .details = "Commands use number 0, unless --device or CLPOOL_DEVICE names another.\n",
    .examples = "  clpool devices\n"
                "  clpool selftest --device 1\n",
    .run = run,
};
