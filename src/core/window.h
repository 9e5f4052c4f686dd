/* Window geometry beyond the public queries. */
#ifndef CLP_CORE_WINDOW_H
#define CLP_CORE_WINDOW_H

#include <clpool/window.h>

/* Checks every setting that does not depend on the input. */
clpool_status clp_check_window(const clpool_window *window);

/* The size that unpooling gives along one axis of a checked sliding window, by default. */
clpool_status clp_default_unpooled_size(const clpool_window *window, int axis, int64_t pooled,
                                        int64_t *size);

/* As clpool_window_axes() for a checked window, where the pooled size is given and the full size
 * need only be one that unpooling accepts. */
clpool_status clp_unpooling_axes(const clpool_window *window, const int64_t *pooled_size,
                                 const int64_t *full_size, clpool_axis *axes);

/* The slots in the longest window. */
int64_t clp_window_cells(int rank, const clpool_axis *axes);

/* Checks that the tensor has the window's axes after a channel axis and perhaps a batch axis, and
 * points `plane` at their sizes. */
clpool_status clp_plane_size(const clpool_window *window, const char *name,
                             const clpool_tensor *tensor, const int64_t **plane);

#endif
