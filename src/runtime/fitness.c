#include "runtime/fitness.h"

#include "core/arithmetic.h"
#include "runtime/driver.h"
#include "runtime/launch.h"
#include "runtime/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TEXT = 1 << 16 /* lists of extensions are long */
};

typedef struct exam {
    cl_device_id id;
    char *text; /* the driver's last answer */
    char *reason;
    size_t size;
} exam;

#define OBJECT(e, ...) snprintf((e)->reason, (e)->size, __VA_ARGS__)

static clpool_status ask(const exam *e, cl_device_info property) {
    return CLP_CL(clGetDeviceInfo, e->id, property, MAX_TEXT - 1, e->text, NULL);
}

static clpool_status check_version(const exam *e, cl_device_info property, const char *name) {
    CLP_TRY(ask(e, property));
    const char *number = e->text + strcspn(e->text, "0123456789");
    if (strncmp(number, "1.0", 3) == 0 || strncmp(number, "1.1", 3) == 0)
        OBJECT(e, "it has %s %.3s, and the kernels need 1.2", name, number);
    return CLPOOL_OK;
}

static clpool_status check_interface(const exam *e) {
    return check_version(e, CL_DEVICE_VERSION, "OpenCL");
}

static clpool_status check_language(const exam *e) {
    return check_version(e, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C");
}

static clpool_status check_flags(const exam *e) {
    cl_bool available, has_compiler, little_endian;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, e->id, CL_DEVICE_AVAILABLE, cl_bool, &available));
    CLP_TRY(
        CLP_QUERY(clGetDeviceInfo, e->id, CL_DEVICE_COMPILER_AVAILABLE, cl_bool, &has_compiler));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, e->id, CL_DEVICE_ENDIAN_LITTLE, cl_bool, &little_endian));
    if (!available)
        OBJECT(e, "its driver says that it is not available");
    else if (!has_compiler)
        OBJECT(e, "its driver has no compiler");
    else if (!little_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        OBJECT(e, "it is %s-endian, and the host is not", little_endian ? "little" : "big");
    return CLPOOL_OK;
}

/* What the full profile guarantees, and the embedded one does not. */
static clpool_status check_numbers(const exam *e) {
    CLP_TRY(ask(e, CL_DEVICE_PROFILE));
    if (!strstr(e->text, "EMBEDDED_PROFILE"))
        return CLPOOL_OK;
    cl_device_fp_config float32;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, e->id, CL_DEVICE_SINGLE_FP_CONFIG, cl_bitfield, &float32));
    CLP_TRY(ask(e, CL_DEVICE_EXTENSIONS));
    if (!strstr(e->text, "cles_khr_int64"))
        OBJECT(e, "it has no 64-bit integers (an embedded profile without cles_khr_int64)");
    else if (!(float32 & CL_FP_INF_NAN))
        OBJECT(e, "its floats have no infinity or NaN");
    return CLPOOL_OK;
}

static clpool_status check_parameters(const exam *e) {
    size_t bytes;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, e->id, CL_DEVICE_MAX_PARAMETER_SIZE, size_t, &bytes));
    if (bytes < CLP_PARAMETER_BYTES)
        OBJECT(e, "it allows %zu bytes of kernel arguments, and the kernels need %d", bytes,
               CLP_PARAMETER_BYTES);
    return CLPOOL_OK;
}

static clpool_status check_stack(const exam *e) {
    cl_device_type type;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, e->id, CL_DEVICE_TYPE, cl_device_type, &type));
    CLP_TRY(ask(e, CL_DEVICE_NAME));
    int needed = strstr(e->text, "llvmpipe") ? CLP_LEAST_LLVMPIPE_STACK
                 : type & CL_DEVICE_TYPE_CPU ? CLP_LEAST_DRIVER_STACK
                                             : 0;
    if (clp_driver_stack_bytes() < needed)
        OBJECT(e, "its threads have %d KiB of stack, and need %d; raise ulimit -s",
               (int)(clp_driver_stack_bytes() >> 10), needed >> 10);
    return CLPOOL_OK;
}

clpool_status clp_find_unfitness(cl_device_id id, char *reason, size_t size) {
    /* In this order, no device is asked about something that is newer than itself. */
    static clpool_status (*const checks[])(const exam *) = {
        check_interface, check_flags, check_language, check_numbers, check_parameters, check_stack};
    exam e = {id, calloc(MAX_TEXT, 1), reason, size};
    clpool_status status = e.text ? CLPOOL_OK : CLP_OUT_OF_HOST_MEMORY();
    *reason = '\0';
    for (size_t i = 0; i < CLP_COUNT(checks) && status == CLPOOL_OK && !*reason; i++)
        status = checks[i](&e);
    free(e.text);
    return status;
}
