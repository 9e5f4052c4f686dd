#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    ERROR_TEXT_SIZE = 4096
};

static _Thread_local char error_text[ERROR_TEXT_SIZE];

void clp_set_error(const char *format, ...) {
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error_text, text, strlen(text) + 1);
}

char *clp_error_text(void) {
    return error_text;
}

clpool_status clp_blame(const char *operation, clpool_status status) {
    if (status != CLPOOL_OK)
        clp_set_error("%s: %s", operation, error_text);
    return status;
}

clpool_status clp_check_reserved(const char *owner, const void *reserved, size_t size) {
    const unsigned char *bytes = reserved;
    unsigned char seen = 0;
    for (size_t i = 0; i < size; i++)
        seen |= bytes[i];
    if (seen)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "%s has a reserved member that is not zero; initialise it with {0}", owner);
    return CLPOOL_OK;
}

const char *clpool_last_error(void) {
    return error_text;
}

const char *clpool_version(void) {
    return CLP_VERSION;
}

const char *clpool_status_name(clpool_status status) {
#define NAME(constant) [constant] = #constant
    static const char *const names[] = {
        NAME(CLPOOL_OK),
        NAME(CLPOOL_INVALID_ARGUMENT),
        NAME(CLPOOL_SHAPE_MISMATCH),
        NAME(CLPOOL_TYPE_MISMATCH),
        NAME(CLPOOL_OUT_OF_BOUNDS),
        NAME(CLPOOL_OVERLAP),
        NAME(CLPOOL_TOO_LARGE),
        NAME(CLPOOL_UNSUPPORTED),
        NAME(CLPOOL_BAD_INDEX),
        NAME(CLPOOL_NO_DEVICE),
        NAME(CLPOOL_OUT_OF_MEMORY),
        NAME(CLPOOL_BUILD_FAILED),
        NAME(CLPOOL_DRIVER_ERROR),
        NAME(CLPOOL_IO_ERROR),
    };
#undef NAME
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}
