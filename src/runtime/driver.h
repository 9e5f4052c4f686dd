/* Calling OpenCL, with its error codes turned into clpool's. */
#ifndef CLP_RUNTIME_DRIVER_H
#define CLP_RUNTIME_DRIVER_H

#include "core/error.h"

/* The loader's code for no driver at all. Apple's headers lack it. */
#ifndef CL_PLATFORM_NOT_FOUND_KHR
#define CL_PLATFORM_NOT_FOUND_KHR (-1001)
#endif

/* Sets the error text to name the call and the code. */
void clp_set_driver_error(const char *call, cl_int code);

/* Inline, so that static analysis sees which codes fail. */
static inline clpool_status clp_driver_status(const char *call, cl_int code) {
    if (code == CL_SUCCESS)
        return CLPOOL_OK;
    clp_set_driver_error(call, code);
    if (code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return CLPOOL_OUT_OF_MEMORY;
    return CLPOOL_DRIVER_ERROR;
}

/* Calls an OpenCL function that returns a code. */
#define CLP_CL(function, ...) clp_driver_status(#function, function(__VA_ARGS__))

/* Reads a property of an OpenCL object with one of the clGet..Info functions. */
#define CLP_QUERY(function, object, property, type, result)                                        \
    clp_driver_status(#function "(" #property ")",                                                 \
                      function(object, property, sizeof(type), result, NULL))

/* Whether the command has completed or failed. False if the driver does not say. */
bool clp_has_ended(cl_event event);

#define CLP_OUT_OF_HOST_MEMORY() CLP_FAIL(CLPOOL_OUT_OF_MEMORY, "the host is out of memory")

#endif
