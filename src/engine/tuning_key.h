/* The words that name a call in the tuning file. They are a stored format, so they tell only what
 * the caller gave, in terms of the public API, and never how a kernel sees it. */
#ifndef CLP_ENGINE_TUNING_KEY_H
#define CLP_ENGINE_TUNING_KEY_H

#include "core/string_builder.h"

#include <clpool/window.h>

/* " x=float32:Nx64x56x56:231". If `batched`, the first axis is left open. */
void clp_write_tensor_key(clp_string_builder *key, const char *name, const clpool_tensor *tensor,
                          bool batched);

/* " window=3x3 stride=2x2 pad=1x1", and the dilation if there is one. */
void clp_write_window_key(clp_string_builder *key, int rank, const clpool_axis *axes);

#endif
