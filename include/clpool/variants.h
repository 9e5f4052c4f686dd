/* Kernel variants. Each operation takes the first of its variants that suits the device and the
 * tensors, unless tuning has chosen another; clpool_launch.variant forces one, on any device.
 * Variants come and go between releases, so list them here. Only "general", which takes every valid
 * call, and the routes that conv.h names are permanent. */
#ifndef CLPOOL_VARIANTS_H
#define CLPOOL_VARIANTS_H

#include <clpool/base.h>

CLPOOL_BEGIN_DECLS

/* Operation number `position`, named as its function is without "clpool_"; NULL past the last. */
CLPOOL_API const char *clpool_operation_name(size_t position);

/* The operation's variant number `position`; NULL past the last or for an unknown operation. */
CLPOOL_API const char *clpool_variant_name(const char *operation, size_t position);

CLPOOL_END_DECLS

#endif
