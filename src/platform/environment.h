/* Environment variables. */
#ifndef CLP_PLATFORM_ENVIRONMENT_H
#define CLP_PLATFORM_ENVIRONMENT_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NULL if the variable is unset or empty. */
static inline const char *clp_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static inline bool clp_is_verbose(void) {
    const char *setting = clp_environment("CLPOOL_VERBOSE");
    return setting && strcmp(setting, "0") != 0;
}

#endif
