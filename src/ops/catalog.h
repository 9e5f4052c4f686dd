/* What each family of operations tells clpool_operation_name() and clpool_variant_name(). */
#ifndef CLP_OPS_CATALOG_H
#define CLP_OPS_CATALOG_H

#include <clpool/base.h>

/* Positions count within the family. They are asked for in order, up to the first NULL. */
typedef struct clp_family {
    const char *(*operation_name)(size_t operation);
    const char *(*variant_name)(size_t operation, size_t variant);
} clp_family;

extern const clp_family clp_pooling_family;
extern const clp_family clp_split_family;

/* Refuses a name that no operation lists. NULL, which forces no variant, passes. */
clpool_status clp_check_variant_name(const char *name);
extern const clp_family clp_conv_family;

#endif
