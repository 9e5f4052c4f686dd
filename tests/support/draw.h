/* Random cases. What a specialised kernel compiles in is drawn apart from the rest, so that a suite
 * can fix the first and vary the second. */
#ifndef SUPPORT_DRAW_H
#define SUPPORT_DRAW_H

#include "support/case.h"
#include "support/random.h"

/* Everything at random, on small tensors. */
test_case draw_case(ref_operation operation, uint64_t seed);

/* Padding, rounding and adaptive outputs for the case's window and `full` size, which grows until
 * a window fits. Unpooling may get a size that pooling would not have come from. */
void draw_placement(random_source *source, test_case *test);

/* Divisors, accumulation, contents and the other settings that leave the shapes alone. */
void draw_settings(random_source *source, test_case *test);

/* Any format but the window-local one. */
clpool_index_format draw_plane_format(random_source *source);

/* Any layout for each tensor. */
void draw_arrangements(random_source *source, test_case *test);

/* One order for all, in which only the axes outside the innermost have gaps or run backwards. */
void draw_contiguous_arrangements(random_source *source, test_case *test, axis_order order);

#endif
