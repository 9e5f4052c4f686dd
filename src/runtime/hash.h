/* xxHash, compiled in so that users of the library need not link it. */
#ifndef CLP_RUNTIME_HASH_H
#define CLP_RUNTIME_HASH_H

#define XXH_INLINE_ALL
#if defined(__GNUC__) && !defined(__clang__)
/* GCC 12 for Arm takes a constant struct for uninitialised once these functions are inlined. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <xxhash.h>
#pragma GCC diagnostic pop
#else
#include <xxhash.h>
#endif

#endif
