/* Checks a case against the reference. A failure prints the whole case, as the settings that pick
 * it out again in the seeded suites:
 *
 *   CLPOOL_TEST_OPERATION  only this operation, such as max_pool_backward
 *   CLPOOL_TEST_VARIANT    only this variant; "any" is the library's own choice
 *   CLPOOL_TEST_SEED       only this case
 *   CLPOOL_TEST_TRACE      print each case before it runs, to find one that crashes
 */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include "support/case.h"

/* Runs the case twice. Its outputs must match the reference and repeat bit for bit, and its inputs
 * and guards must not change. Returns false if the forced variant, or a device without float64,
 * declined it and wrote nothing. */
bool try_case(const test_case *test);

/* Likewise, but fails if the case is declined. */
void check_case(const test_case *test);

/* Whether the environment lets this case run, and whether it lets all run. */
bool is_selected(const test_case *test);
bool all_are_selected(void);

#endif
