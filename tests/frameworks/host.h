/* The tests of frameworks.h that need no device. */
#ifndef FRAMEWORKS_HOST_H
#define FRAMEWORKS_HOST_H

#include "support/device.h"
#include "support/random.h"

#include <clpool/frameworks.h>

void add_preset_tests(TCase *tests);
void add_refusal_tests(TCase *tests);
void add_equivalent_tests(TCase *tests);
void add_search_tests(TCase *tests);

/* Checks a call's status, and that its message holds `words`. */
void check_failure(clpool_status status, clpool_status expected, const char *words);

#endif
