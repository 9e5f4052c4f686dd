#include "runtime/devices.h"

#include "platform/environment.h"
#include "platform/threads.h"
#include "runtime/driver.h"
#include "runtime/fitness.h"
#include "runtime/stack.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 64,
    MAX_DEVICES_PER_PLATFORM = 256,
    /* Drivers refuse to shorten a text, so each is read whole and then cut to fit. */
    MAX_DRIVER_TEXT = 4096,
};

#define NO_POSITION SIZE_MAX

#if defined(_WIN32)
#define DRIVER_ADVICE "install the graphics driver from AMD, Intel or NVIDIA, which includes OpenCL"
#elif defined(__APPLE__)
#define DRIVER_ADVICE "macOS brings its own driver, but gives a virtual machine no GPU"
#else
#define DRIVER_ADVICE                                                                              \
    "install your GPU's OpenCL driver. Intel's is intel-opencl-icd (on Debian 13, from Intel's "   \
    "compute-runtime). NVIDIA's is nvidia-opencl-icd (Debian's non-free) or libnvidia-compute-* "  \
    "(Ubuntu). AMD's is rocm-opencl-icd, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi; for "    \
    "Arm's Mali, RUSTICL_ENABLE=panfrost. pocl-opencl-icd runs on the CPU"
#endif

typedef struct device_list {
    clpool_device *devices;
    size_t count;
    clpool_unfit_device *unfit;
    size_t unfit_count;
    cl_uint platform_count;
} device_list;

/* Some drivers pad their names with spaces. */
static void copy_trimmed(char *to, size_t size, const char *from) {
    from += strspn(from, " ");
    size_t length = strnlen(from, size - 1);
    while (length > 0 && from[length - 1] == ' ')
        length--;
    memcpy(to, from, length);
    to[length] = '\0';
}

static clpool_status read_text(cl_device_id id, cl_device_info property, char *to, size_t size) {
    char text[MAX_DRIVER_TEXT] = "";
    CLP_TRY(CLP_CL(clGetDeviceInfo, id, property, sizeof text - 1, text, NULL));
    copy_trimmed(to, size, text);
    return CLPOOL_OK;
}

/* Asks only what the oldest devices can answer. */
static clpool_status examine(cl_device_id id, clpool_unfit_device *found) {
    cl_device_type type;
    cl_platform_id platform;
    char text[MAX_DRIVER_TEXT] = "";
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_TYPE, cl_device_type, &type));
    *found = (clpool_unfit_device){.id = id,
                                   .kind = type & CL_DEVICE_TYPE_GPU   ? CLPOOL_DEVICE_GPU
                                           : type & CL_DEVICE_TYPE_CPU ? CLPOOL_DEVICE_CPU
                                                                       : CLPOOL_DEVICE_OTHER};
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_PLATFORM, cl_platform_id, &platform));
    CLP_TRY(CLP_CL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof text - 1, text, NULL));
    copy_trimmed(found->platform, sizeof found->platform, text);
    CLP_TRY(read_text(id, CL_DEVICE_NAME, found->name, sizeof found->name));
    return clp_find_unfitness(id, found->reason, sizeof found->reason);
}

static clpool_status read_bytes(cl_device_id id, cl_device_info property, int64_t *bytes) {
    cl_ulong value;
    CLP_TRY(CLP_CL(clGetDeviceInfo, id, property, sizeof value, &value, NULL));
    *bytes = value > INT64_MAX ? INT64_MAX : (int64_t)value;
    return CLPOOL_OK;
}

static clpool_status describe(const clpool_unfit_device *examined, clpool_device *device) {
    cl_device_id id = examined->id;
    cl_uint units;
    size_t group_size;
    cl_device_fp_config float64;
    cl_bool unified;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, &units));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, &group_size));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_DOUBLE_FP_CONFIG, cl_bitfield, &float64));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, &unified));
    *device = (clpool_device){
        .id = id,
        .kind = examined->kind,
        .compute_units = (int)units,
        .max_work_group_size = (int64_t)group_size,
        .has_float64 = float64 != 0,
        .shares_host_memory = unified,
    };
    CLP_TRY(read_bytes(id, CL_DEVICE_GLOBAL_MEM_SIZE, &device->memory_bytes));
    CLP_TRY(read_bytes(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &device->max_allocation_bytes));
    CLP_TRY(read_bytes(id, CL_DEVICE_LOCAL_MEM_SIZE, &device->local_memory_bytes));
    CLP_TRY(read_bytes(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, &device->cache_bytes));
    copy_trimmed(device->name, sizeof device->name, examined->name);
    copy_trimmed(device->platform, sizeof device->platform, examined->platform);
    CLP_TRY(
        read_text(id, CL_DEVICE_VERSION, device->opencl_version, sizeof device->opencl_version));
    return read_text(id, CL_DRIVER_VERSION, device->driver_version, sizeof device->driver_version);
}

static clpool_status refuse(const clpool_unfit_device *unfit, clpool_status status) {
    return CLP_FAIL(status, "%s (%s) cannot run clpool's kernels: %s", unfit->name, unfit->platform,
                    unfit->reason);
}

clpool_status clp_adopt_device(cl_device_id id, clpool_device *device) {
    clpool_unfit_device examined;
    CLP_TRY(examine(id, &examined));
    return *examined.reason ? refuse(&examined, CLPOOL_UNSUPPORTED) : describe(&examined, device);
}

/* Lower is better. */
static int preference(const clpool_device *device) {
    if (device->kind == CLPOOL_DEVICE_GPU)
        return device->shares_host_memory ? 1 : 0;
    return device->kind == CLPOOL_DEVICE_CPU ? 2 : 3;
}

/* Equally good devices keep the drivers' order. */
static clpool_status insert_device(device_list *list, const clpool_unfit_device *examined) {
    clpool_device device;
    CLP_TRY(describe(examined, &device));
    clpool_device *devices = realloc(list->devices, (list->count + 1) * sizeof *devices);
    if (!devices)
        return CLP_OUT_OF_HOST_MEMORY();
    list->devices = devices;
    size_t place = list->count++;
    for (; place > 0 && preference(&devices[place - 1]) > preference(&device); place--)
        devices[place] = devices[place - 1];
    devices[place] = device;
    return CLPOOL_OK;
}

static clpool_status pass_over(device_list *list, const clpool_unfit_device *examined) {
    clpool_unfit_device *unfit = realloc(list->unfit, (list->unfit_count + 1) * sizeof *unfit);
    if (!unfit)
        return CLP_OUT_OF_HOST_MEMORY();
    list->unfit = unfit;
    unfit[list->unfit_count++] = *examined;
    return CLPOOL_OK;
}

static clpool_status add_platform(device_list *list, cl_platform_id platform) {
    cl_device_id ids[MAX_DEVICES_PER_PLATFORM];
    cl_uint count = 0;
    cl_int code =
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES_PER_PLATFORM, ids, &count);
    if (code == CL_OUT_OF_HOST_MEMORY)
        return clp_driver_status("clGetDeviceIDs", code);
    /* A driver without its hardware fails in various ways, and must not hide the others. */
    if (code != CL_SUCCESS)
        return CLPOOL_OK;
    for (size_t i = 0; i < count && i < MAX_DEVICES_PER_PLATFORM; i++) {
        clpool_unfit_device examined;
        CLP_TRY(examine(ids[i], &examined));
        CLP_TRY(*examined.reason ? pass_over(list, &examined) : insert_device(list, &examined));
    }
    return CLPOOL_OK;
}

static clpool_status add_platforms(device_list *list) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &list->platform_count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
        list->platform_count = 0;
    else
        CLP_TRY(clp_driver_status("clGetPlatformIDs", code));
    for (size_t i = 0; i < list->platform_count && i < MAX_PLATFORMS; i++)
        CLP_TRY(add_platform(list, platforms[i]));
    return CLPOOL_OK;
}

/* The caller frees the list, after a failure too. */
static clpool_status find_devices(device_list *list) {
    /* Drivers start at these first questions. While PoCL does, it tells other threads that it has
     * no device, or gives them one that is half made. */
    static clp_mutex lock = CLP_MUTEX_INIT;
    clp_lock(&lock);
    clpool_status status = add_platforms(list);
    clp_unlock(&lock);
    return status;
}

static void free_list(const device_list *list) {
    free(list->devices);
    free(list->unfit);
}

/* Ends an error's text with the devices that were passed over. */
static clpool_status no_device(const device_list *list) {
    for (size_t i = 0; i < list->unfit_count; i++)
        clp_set_error("%s; passed over %s (%s): %s", clpool_last_error(), list->unfit[i].name,
                      list->unfit[i].platform, list->unfit[i].reason);
    return CLPOOL_NO_DEVICE;
}

static clpool_status require_any(const device_list *list) {
    if (list->count > 0)
        return CLPOOL_OK;
    clp_set_error("%s; " DRIVER_ADVICE,
                  list->platform_count == 0 ? "no OpenCL driver is installed"
                  : list->unfit_count > 0
                      ? "no device can run clpool's kernels"
                      : "no installed OpenCL driver has a working OpenCL 1.2 device "
                        "(PoCL has none if it cannot write to POCL_CACHE_DIR or ~/.cache)");
    return no_device(list);
}

/* A caller's array, of unfit devices or of the others. */
typedef struct listing {
    bool unfit;
    void *devices;
    size_t capacity, *count;
} listing;

static clpool_status fill(clpool_runtime *none, const void *call, const clpool_launch *launch) {
    (void)none, (void)launch;
    const listing *asked = call;
    if (!asked->count || (!asked->devices && asked->capacity > 0))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", asked->count ? "devices" : "count");
    device_list list = {0};
    clpool_status status = find_devices(&list);
    if (status == CLPOOL_OK && !asked->unfit)
        status = require_any(&list);
    *asked->count = status != CLPOOL_OK ? 0 : asked->unfit ? list.unfit_count : list.count;
    for (size_t i = 0; i < *asked->count && i < asked->capacity; i++) {
        if (asked->unfit)
            ((clpool_unfit_device *)asked->devices)[i] = list.unfit[i];
        else
            ((clpool_device *)asked->devices)[i] = list.devices[i];
    }
    free_list(&list);
    return status;
}

clpool_status clpool_list_devices(clpool_device *devices, size_t capacity, size_t *count) {
    return clp_enter("list_devices", fill, NULL, &(listing){false, devices, capacity, count}, NULL);
}

clpool_status clpool_list_unfit_devices(clpool_unfit_device *devices, size_t capacity,
                                        size_t *count) {
    return clp_enter("list_unfit_devices", fill, NULL, &(listing){true, devices, capacity, count},
                     NULL);
}

/* Returns the rest of the text, or NULL if it does not start so. */
static const char *after_in_any_case(const char *text, const char *start) {
    for (; *start; text++, start++)
        if (tolower((unsigned char)*text) != tolower((unsigned char)*start))
            return NULL;
    return text;
}

static bool equals_in_any_case(const char *text, const char *other) {
    const char *rest = after_in_any_case(text, other);
    return rest && !*rest;
}

static bool contains_in_any_case(const char *text, const char *part) {
    for (; *text; text++)
        if (after_in_any_case(text, part))
            return true;
    return false;
}

static bool matches(const char *request, size_t position, clpool_device_kind kind, const char *name,
                    const char *platform) {
    if (request[strspn(request, "0123456789")] == '\0')
        return position != NO_POSITION && strtoull(request, NULL, 10) == position;
    if (equals_in_any_case(request, "gpu"))
        return kind == CLPOOL_DEVICE_GPU;
    if (equals_in_any_case(request, "cpu"))
        return kind == CLPOOL_DEVICE_CPU;
    return contains_in_any_case(name, request) || contains_in_any_case(platform, request);
}

static clpool_status pick(const device_list *list, const char *request, clpool_device *device) {
    const char *origin = "";
    if (!request || !*request) {
        request = clp_environment("CLPOOL_DEVICE");
        origin = "CLPOOL_DEVICE=";
    }
    for (size_t i = 0; i < list->count; i++) {
        const clpool_device *each = &list->devices[i];
        if (!request || matches(request, i, each->kind, each->name, each->platform)) {
            *device = *each;
            return CLPOOL_OK;
        }
    }
    for (size_t i = 0; request && i < list->unfit_count; i++) {
        const clpool_unfit_device *each = &list->unfit[i];
        if (matches(request, NO_POSITION, each->kind, each->name, each->platform))
            return refuse(each, CLPOOL_NO_DEVICE);
    }
    CLP_TRY(require_any(list));
    clp_set_error("no device matches %s\"%s\"; the devices are", origin, request);
    for (size_t i = 0; i < list->count; i++)
        clp_set_error("%s%s %zu: %s (%s)", clpool_last_error(), i ? "," : "", i,
                      list->devices[i].name, list->devices[i].platform);
    return no_device(list);
}

clpool_status clp_choose_device(const char *request, clpool_device *device) {
    device_list list = {0};
    clpool_status status = find_devices(&list);
    if (status == CLPOOL_OK)
        status = pick(&list, request, device);
    for (size_t i = 0; status == CLPOOL_OK && i < list.unfit_count && clp_is_verbose(); i++)
        fprintf(stderr, "clpool: passed over %s (%s): %s\n", list.unfit[i].name,
                list.unfit[i].platform, list.unfit[i].reason);
    free_list(&list);
    return status;
}
