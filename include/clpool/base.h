/* Version, status codes and error text. */
#ifndef CLPOOL_BASE_H
#define CLPOOL_BASE_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLPOOL_VERSION_MAJOR 0
#define CLPOOL_VERSION_MINOR 2
#define CLPOOL_VERSION_PATCH 0

/* The DLL exports by a list, so a program needs no definition to link either library. */
#ifdef _WIN32
#define CLPOOL_API
#else
#define CLPOOL_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define CLPOOL_BEGIN_DECLS extern "C" {
#define CLPOOL_END_DECLS }
#else
#define CLPOOL_BEGIN_DECLS
#define CLPOOL_END_DECLS
#endif

CLPOOL_BEGIN_DECLS

typedef enum clpool_status {
    CLPOOL_OK = 0,
    CLPOOL_INVALID_ARGUMENT = 1, /* a NULL, an unknown name, or a value outside its range */
    CLPOOL_SHAPE_MISMATCH = 2,   /* sizes that do not fit each other or the window */
    CLPOOL_TYPE_MISMATCH = 3,    /* element types that do not fit each other or the operation */
    CLPOOL_OUT_OF_BOUNDS = 4,    /* a tensor reaches outside its buffer */
    CLPOOL_OVERLAP = 5,          /* an output overlaps itself or another tensor of the call */
    CLPOOL_TOO_LARGE = 6,        /* a size overflows, or passes a stated limit */
    CLPOOL_UNSUPPORTED = 7,      /* the device, forced variant or framework cannot do this */
    CLPOOL_BAD_INDEX = 8,        /* an index names no cell */
    CLPOOL_NO_DEVICE = 9,        /* no OpenCL driver, or no device that matches */
    CLPOOL_OUT_OF_MEMORY = 10,   /* on the host or the device */
    CLPOOL_BUILD_FAILED = 11,    /* the driver did not compile a kernel; the text has its log */
    CLPOOL_DRIVER_ERROR = 12,    /* any other OpenCL failure; the text names the call and code */
    CLPOOL_IO_ERROR = 13,        /* a file or folder could not be read or written */
} clpool_status;

/* The version of the library that is loaded, as "major.minor.patch". */
CLPOOL_API const char *clpool_version(void);

/* The constant's name, such as "CLPOOL_OVERLAP". */
CLPOOL_API const char *clpool_status_name(clpool_status status);

/* Why this thread's latest failed call failed, or "". Valid until the thread's next clpool call. */
CLPOOL_API const char *clpool_last_error(void);

CLPOOL_END_DECLS

#endif
