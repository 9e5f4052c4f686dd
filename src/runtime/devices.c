#include "runtime/devices.h"

#include "runtime/driver.h"
#include "runtime/environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_PLATFORMS = 64,
    MAX_DEVICES_PER_PLATFORM = 256,
    /* Drivers refuse to shorten a text, so each is read whole and then cut to fit. */
    MAX_DRIVER_TEXT = 4096,
};

typedef struct device_list {
    clpool_device *devices;
    size_t count;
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

static clpool_status read_names(cl_device_id id, clpool_device *device) {
    cl_platform_id platform;
    char text[MAX_DRIVER_TEXT] = "";
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_PLATFORM, cl_platform_id, &platform));
    CLP_TRY(CLP_CL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof text - 1, text, NULL));
    copy_trimmed(device->platform, sizeof device->platform, text);
    CLP_TRY(read_text(id, CL_DEVICE_NAME, device->name, sizeof device->name));
    CLP_TRY(
        read_text(id, CL_DEVICE_VERSION, device->opencl_version, sizeof device->opencl_version));
    return read_text(id, CL_DRIVER_VERSION, device->driver_version, sizeof device->driver_version);
}

static clpool_status read_bytes(cl_device_id id, cl_device_info property, int64_t *bytes) {
    cl_ulong value;
    CLP_TRY(CLP_CL(clGetDeviceInfo, id, property, sizeof value, &value, NULL));
    *bytes = value > INT64_MAX ? INT64_MAX : (int64_t)value;
    return CLPOOL_OK;
}

clpool_status clp_describe_device(cl_device_id id, clpool_device *device) {
    cl_device_type type;
    cl_uint units;
    size_t group_size;
    cl_device_fp_config float64;
    cl_bool unified;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_TYPE, cl_device_type, &type));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, &units));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, &group_size));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_DOUBLE_FP_CONFIG, cl_bitfield, &float64));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, &unified));
    *device = (clpool_device){
        .id = id,
        .kind = type & CL_DEVICE_TYPE_GPU   ? CLPOOL_DEVICE_GPU
                : type & CL_DEVICE_TYPE_CPU ? CLPOOL_DEVICE_CPU
                                            : CLPOOL_DEVICE_OTHER,
        .compute_units = (int)units,
        .max_work_group_size = (int64_t)group_size,
        .has_float64 = float64 != 0,
        .shares_host_memory = unified,
    };
    CLP_TRY(read_bytes(id, CL_DEVICE_GLOBAL_MEM_SIZE, &device->memory_bytes));
    CLP_TRY(read_bytes(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &device->max_allocation_bytes));
    CLP_TRY(read_bytes(id, CL_DEVICE_LOCAL_MEM_SIZE, &device->local_memory_bytes));
    CLP_TRY(read_bytes(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, &device->cache_bytes));
    return read_names(id, device);
}

/* An old GPU that cannot compile the kernels must not be preferred to a CPU that can. */
static clpool_status check_usable(cl_device_id id, bool *usable) {
    cl_bool available, has_compiler;
    char version[sizeof "OpenCL 1.2"];
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_AVAILABLE, cl_bool, &available));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_COMPILER_AVAILABLE, cl_bool, &has_compiler));
    CLP_TRY(read_text(id, CL_DEVICE_VERSION, version, sizeof version));
    *usable = available && has_compiler && strcmp(version, "OpenCL 1.0") != 0 &&
              strcmp(version, "OpenCL 1.1") != 0;
    return CLPOOL_OK;
}

/* Lower is better. */
static int preference(const clpool_device *device) {
    if (device->kind == CLPOOL_DEVICE_GPU)
        return device->shares_host_memory ? 1 : 0;
    return device->kind == CLPOOL_DEVICE_CPU ? 2 : 3;
}

/* Equally good devices keep the drivers' order. */
static clpool_status insert_device(device_list *list, cl_device_id id) {
    clpool_device device;
    CLP_TRY(clp_describe_device(id, &device));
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
        bool usable;
        CLP_TRY(check_usable(ids[i], &usable));
        if (usable)
            CLP_TRY(insert_device(list, ids[i]));
    }
    return CLPOOL_OK;
}

/* The caller frees list->devices, after a failure too. */
static clpool_status find_devices(device_list *list) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
        count = 0;
    else
        CLP_TRY(clp_driver_status("clGetPlatformIDs", code));
    for (size_t i = 0; i < count && i < MAX_PLATFORMS; i++)
        CLP_TRY(add_platform(list, platforms[i]));
    if (list->count > 0)
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_NO_DEVICE,
                    "%s; install your GPU's OpenCL driver, or PoCL to run on the CPU "
                    "(Debian and Ubuntu: apt install pocl-opencl-icd)",
                    count == 0
                        ? "no OpenCL driver is installed"
                        : "no installed OpenCL driver has a working OpenCL 1.2 device "
                          "(PoCL has none if it cannot write to POCL_CACHE_DIR or ~/.cache)");
}

clpool_status clpool_list_devices(clpool_device *devices, size_t capacity, size_t *count) {
    if (!count || (!devices && capacity > 0))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "list_devices: %s is NULL",
                        count ? "devices" : "count");
    device_list list = {0};
    clpool_status status = find_devices(&list);
    *count = status == CLPOOL_OK ? list.count : 0;
    for (size_t i = 0; i < *count && i < capacity; i++)
        devices[i] = list.devices[i];
    free(list.devices);
    return clp_blame("list_devices", status);
}

static bool contains_in_any_case(const char *text, const char *part) {
    for (size_t length = strlen(part); *text; text++)
        if (strncasecmp(text, part, length) == 0)
            return true;
    return false;
}

static bool matches(const char *request, const clpool_device *device, size_t position) {
    if (request[strspn(request, "0123456789")] == '\0')
        return strtoull(request, NULL, 10) == position;
    if (strcasecmp(request, "gpu") == 0)
        return device->kind == CLPOOL_DEVICE_GPU;
    if (strcasecmp(request, "cpu") == 0)
        return device->kind == CLPOOL_DEVICE_CPU;
    return contains_in_any_case(device->name, request) ||
           contains_in_any_case(device->platform, request);
}

static clpool_status pick(const device_list *list, const char *request, clpool_device *device) {
    const char *origin = "";
    if (!request || !*request) {
        request = clp_environment("CLPOOL_DEVICE");
        origin = "CLPOOL_DEVICE=";
    }
    for (size_t i = 0; i < list->count; i++) {
        if (!request || matches(request, &list->devices[i], i)) {
            *device = list->devices[i];
            return CLPOOL_OK;
        }
    }
    clp_set_error("no device matches %s\"%s\"; the devices are", origin, request);
    for (size_t i = 0; i < list->count; i++)
        clp_set_error("%s%s %zu: %s (%s)", clpool_last_error(), i ? "," : "", i,
                      list->devices[i].name, list->devices[i].platform);
    return CLPOOL_NO_DEVICE;
}

clpool_status clp_choose_device(const char *request, clpool_device *device) {
    device_list list = {0};
    clpool_status status = find_devices(&list);
    if (status == CLPOOL_OK)
        status = pick(&list, request, device);
    free(list.devices);
    return status;
}
