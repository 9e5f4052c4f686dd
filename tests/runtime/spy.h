/* Stands between clpool and the driver, to count calls and to play drivers that CI lacks. */
#ifndef TESTS_RUNTIME_SPY_H
#define TESTS_RUNTIME_SPY_H

#include <clpool/clpool.h>
#include <stdatomic.h>

typedef struct pretend_device {
    const char *name, *version;
    cl_device_type type;
    cl_bool shares_host_memory;
} pretend_device;

/* Zero means: behave as the driver does. */
typedef struct driver_spy {
    atomic_int sources_given, binaries_given, buffers_made, callbacks_set;
    int buffers_refused, migrations_refused; /* so many of the next ones fail with `shortage` */
    cl_int shortage;
    bool has_own_memory, commands_fail; /* as queries tell it */
    bool refuse_binaries, refuses_callbacks;
    const char *replacement_source;
    void (*before_compiling)(void);
    bool kernels_fit_no_group;             /* their work-group limit is 0 */
    bool (*lets_launch)(cl_kernel kernel); /* if false, it reports success and never runs */
    const char *driver_version;
    cl_ulong largest_allocation, memory_bytes;
    size_t parameter_bytes;
    const pretend_device *devices; /* the first platform's only ones; they can only be listed */
    cl_uint device_count;
    cl_device_id real_device; /* answers for them in other respects */
} driver_spy;

extern driver_spy spy;

#endif
