/* Environment variables. */
#ifndef CLP_PLATFORM_ENVIRONMENT_H
#define CLP_PLATFORM_ENVIRONMENT_H

#include <stdbool.h>
#include <string.h>

/* In UTF-8, and valid until the thread's next call. NULL if the variable is unset or empty. */
const char *clp_environment(const char *name);

static inline bool clp_is_verbose(void) {
    const char *setting = clp_environment("CLPOOL_VERBOSE");
    return setting && strcmp(setting, "0") != 0;
}

#endif
