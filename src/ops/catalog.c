#include "ops/catalog.h"

#include <clpool/variants.h>
#include <string.h>

#include "core/error.h"

static const clp_family *const families[] = {
    &clp_pooling_family,
    &clp_split_family,
    &clp_conv_family,
    NULL,
};

const char *clpool_operation_name(size_t position) {
    for (const clp_family *const *family = families; *family; family++)
        for (size_t i = 0; (*family)->operation_name(i); i++)
            if (position-- == 0)
                return (*family)->operation_name(i);
    return NULL;
}

static const char *variant_at(const clp_family *family, size_t operation, size_t position) {
    for (size_t i = 0; i < position; i++)
        if (!family->variant_name(operation, i))
            return NULL;
    return family->variant_name(operation, position);
}

const char *clpool_variant_name(const char *operation, size_t position) {
    for (const clp_family *const *family = families; operation && *family; family++)
        for (size_t i = 0; (*family)->operation_name(i); i++)
            if (strcmp((*family)->operation_name(i), operation) == 0)
                return variant_at(*family, i, position);
    return NULL;
}

clpool_status clp_check_variant_name(const char *name) {
    if (!name)
        return CLPOOL_OK;
    for (const clp_family *const *family = families; *family; family++)
        for (size_t i = 0; (*family)->operation_name(i); i++)
            for (size_t j = 0; (*family)->variant_name(i, j); j++)
                if (strcmp((*family)->variant_name(i, j), name) == 0)
                    return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "no operation has a variant \"%s\"", name);
}
