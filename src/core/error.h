/* The per-thread error text. Internal names start with clp_, so static linking cannot clash. */
#ifndef CLP_CORE_ERROR_H
#define CLP_CORE_ERROR_H

#include "core/attributes.h"

#include <clpool/base.h>

/* The arguments may quote clpool_last_error(). */
CLP_PRINTF(1, 2) void clp_set_error(const char *format, ...);

/* The calling thread's own text, for a thread that works on its behalf to fill in. */
char *clp_error_text(void);

/* Puts "operation: " before the text if `status` is a failure, and returns it. */
clpool_status clp_blame(const char *operation, clpool_status status);

/* A macro, so that static analysis sees the status that comes back. */
#define CLP_FAIL(status, ...) (clp_set_error(__VA_ARGS__), (status))

#define CLP_TRY(call)                                                                              \
    do {                                                                                           \
        clpool_status tried = (call);                                                              \
        if (tried != CLPOOL_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Refuses reserved bytes that are not zero: a newer program's settings, or uninitialised memory. */
clpool_status clp_check_reserved(const char *owner, const void *reserved, size_t size);

/* Refuses settings that are NULL, or whose `reserved` members are not zero. */
#define CLP_CHECK_SETTINGS(name, settings)                                                         \
    ((settings) ? clp_check_reserved(name, (settings)->reserved, sizeof(settings)->reserved)       \
                : CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", name))

#endif
