/* xxHash, compiled in so that users of the library need not link it. */
#ifndef CLP_RUNTIME_HASH_H
#define CLP_RUNTIME_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
