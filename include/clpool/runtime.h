/* Devices, runtimes, launch settings and profiling. */
#ifndef CLPOOL_RUNTIME_H
#define CLPOOL_RUNTIME_H

#include <clpool/base.h>

CLPOOL_BEGIN_DECLS

typedef enum clpool_device_kind {
    CLPOOL_DEVICE_CPU = 0,
    CLPOOL_DEVICE_GPU = 1,
    CLPOOL_DEVICE_OTHER = 2,
} clpool_device_kind;

typedef struct clpool_device {
    cl_device_id id;
    clpool_device_kind kind;
    int compute_units;
    int64_t memory_bytes;
    int64_t max_allocation_bytes;
    int64_t local_memory_bytes;
    int64_t cache_bytes; /* the last level before memory; 0 if the driver does not say */
    int64_t max_work_group_size;
    char name[256];
    char platform[256];
    char driver_version[128];
    char opencl_version[128];
    bool has_float64;
    bool shares_host_memory;
    bool reserved_flags[6];
    int64_t reserved[16];
} clpool_device;

/* Lists the devices of all platforms, best first: discrete GPUs, integrated GPUs, CPUs, the rest.
 * Fills at most `capacity` entries and sets `count` to the number that exist. With none, returns
 * CLPOOL_NO_DEVICE and says what to install. */
CLPOOL_API clpool_status clpool_list_devices(clpool_device *devices, size_t capacity,
                                             size_t *count);

/* A device that cannot run clpool's kernels, and so is not in that list. */
typedef struct clpool_unfit_device {
    cl_device_id id;
    clpool_device_kind kind;
    char name[256];
    char platform[256];
    char reason[260];
    int64_t reserved[8];
} clpool_unfit_device;

/* Fills and counts likewise. It is no failure that there are none. */
CLPOOL_API clpool_status clpool_list_unfit_devices(clpool_unfit_device *devices, size_t capacity,
                                                   size_t *count);

/* One kernel launch. Most calls make one, an empty tensor none. */
typedef struct clpool_profile {
    const char *operation; /* the function's name without "clpool_" */
    const char *variant;
    const char *details; /* type and shapes, and what tuning chose or why others were not */
    double compile_ms;   /* building or loading its program; 0 if it was in memory */
    double kernel_ms;    /* NaN if nothing ran, or the queue lacks CL_QUEUE_PROFILING_ENABLE */
    double gigabytes_per_second; /* bytes over kernel_ms */
    int64_t bytes;               /* inputs and outputs, each once; indices are not counted */
    bool compiled;               /* the program came from source, not from a cache */
    bool reserved_flags[7];
    int64_t reserved[8];
} clpool_profile;

/* Called when the kernel has finished, perhaps on a driver's thread, one call at a time. It must
 * not call clpool or wait for OpenCL. The record and its text last only for the call. */
typedef void (*clpool_profile_callback)(const clpool_profile *profile, void *user_data);

typedef struct clpool_options {
    /* A position in clpool_list_devices(), "gpu", "cpu", or part of a device's or platform's name
     * in any case. NULL: the CLPOOL_DEVICE environment variable, else the best device. */
    const char *device;
    /* Adopt this queue, in or out of order, with its context and device. It is retained. */
    cl_command_queue queue;
    /* The program cache's folder; NULL: see clpool_cache_info(). */
    const char *cache_dir;
    int64_t cache_limit_bytes; /* 0: 256 MiB. The least recently used entries go first */
    /* See tuning.h. NULL: $CLPOOL_TUNING_FILE, where "off" means none, else clpool/tuning.txt in
     * $XDG_CONFIG_HOME, else in ~/.config, ~/Library/Application Support or %APPDATA%. */
    const char *tuning_file;
    /* The most scratch memory that convolutions use; 0: 256 MiB. It is allocated as needed, and
     * kept. Calls that could overlap, but do not fit in it together, run one after the other. */
    int64_t workspace_limit_bytes;
    /* CLPOOL_VERBOSE=1 in the environment prints the same records to stderr. */
    clpool_profile_callback on_profile;
    void *profile_user_data;
    bool no_disk_cache;
    bool no_tuning_file; /* neither read nor written */
    /* Before its first use, a program is proved: it runs on sample data, and another variant takes
     * over if it is wrong. That counts as compiling, so compile_only does it too, and it makes no
     * profile record. With neither flag, $CLPOOL_PROOF ("on" or "off") decides; else it is done on
     * all but the CPU devices of PoCL and Intel. */
    bool always_prove, never_prove;
    /* Lets CPUs convolve 3x3 windows by Winograd's method, which is faster but rounds differently
     * and can turn an infinity into NaN. CLPOOL_WINOGRAD=on does so too. */
    bool allow_winograd;
    bool reserved_flags[3];
    /* The most that is kept in buffers for clpool_borrow(), borrowed or idle; 0: the device's
     * memory. Calls' scratch memory does not count. */
    int64_t borrow_limit_bytes;
    int64_t reserved[13];
} clpool_options;

/* A device, its queue, and the programs and plans made for it. */
typedef struct clpool_runtime clpool_runtime;

/* `options` may be NULL. */
CLPOOL_API clpool_status clpool_runtime_create(const clpool_options *options,
                                               clpool_runtime **runtime);

/* No other thread may be using the runtime; NULL is allowed. Work already enqueued still completes,
 * and buffers stay valid until released. Waits for profile records that are still due. */
CLPOOL_API void clpool_runtime_destroy(clpool_runtime *runtime);

/* Borrowed: valid until the runtime is destroyed. */
CLPOOL_API const clpool_device *clpool_runtime_device(const clpool_runtime *runtime);
CLPOOL_API cl_context clpool_runtime_context(const clpool_runtime *runtime);
CLPOOL_API cl_command_queue clpool_runtime_queue(const clpool_runtime *runtime);

/* Waits for everything on the runtime's queue, and for its profile records. Do so before the
 * process exits: some drivers crash if a kernel is still pending. */
CLPOOL_API clpool_status clpool_finish(clpool_runtime *runtime);

/* The optional last argument of every operation. Operations enqueue and return without waiting.
 * On an out-of-order queue only the wait list orders them, as with any OpenCL command. */
typedef struct clpool_launch {
    cl_command_queue queue; /* another queue of the runtime's context and device */
    const cl_event *wait_list;
    size_t wait_count;
    cl_event *event;     /* receives an event for the whole call, which the caller releases */
    const char *variant; /* forces one by name; CLPOOL_UNSUPPORTED if it does not apply */
    struct clpool_tuning *tuning; /* tune the call first, which blocks: see tuning.h */
    bool accumulate;              /* add into the output, where its header allows */
    bool compile_only;            /* only check, compile and prove; tensors need no buffers */
    bool reserved_flags[6];
    const struct clpool_epilogue *epilogue;       /* see epilogue.h */
    struct clpool_packed_weights *packed_weights; /* see conv.h */
    int64_t reserved[5];
} clpool_launch;

CLPOOL_END_DECLS

#endif
