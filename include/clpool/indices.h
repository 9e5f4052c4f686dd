/* Checking and converting max-pool indices. In both calls the indices are in the window's format,
 * and `x` gives the shape that they point into, as for unpooling; only its shape is read. */
#ifndef CLPOOL_INDICES_H
#define CLPOOL_INDICES_H

#include <clpool/runtime.h>
#include <clpool/window.h>

CLPOOL_BEGIN_DECLS

/* Returns CLPOOL_BAD_INDEX, quoting the first one and its position, if an index other than "none"
 * names no cell of its plane. Blocks until the answer is known. */
CLPOOL_API clpool_status clpool_check_indices(clpool_runtime *runtime, const clpool_window *window,
                                              const clpool_tensor *x, const clpool_tensor *indices,
                                              const clpool_launch *launch);

/* Rewrites the indices in another format or type. One that names no cell of its plane becomes
 * "none", as does one outside its own window when `format` is window-local. */
CLPOOL_API clpool_status clpool_convert_indices(clpool_runtime *runtime,
                                                const clpool_window *window, const clpool_tensor *x,
                                                const clpool_tensor *indices,
                                                clpool_index_format format,
                                                const clpool_tensor *converted,
                                                const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
