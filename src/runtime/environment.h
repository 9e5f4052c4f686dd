/* Environment variables. */
#ifndef CLP_RUNTIME_ENVIRONMENT_H
#define CLP_RUNTIME_ENVIRONMENT_H

#include <stdlib.h>

/* NULL if the variable is unset or empty. */
static inline const char *clp_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

#endif
