/* Running a Check suite, and asserting on statuses. */
#ifndef SUPPORT_SUITE_H
#define SUPPORT_SUITE_H

#include <check.h>
#include <clpool/base.h>
#include <string.h>

#define ck_assert_ok(call) ck_assert_msg((call) == CLPOOL_OK, "%s", clpool_last_error())

#define ck_assert_refused(call, expected, quoted)                                                  \
    do {                                                                                           \
        clpool_status status_ = (call);                                                            \
        ck_assert_msg(status_ == (expected) && strstr(clpool_last_error(), quoted), "%s: %s",      \
                      clpool_status_name(status_), clpool_last_error());                           \
    } while (0)

/* Runs the tests as a suite of this name, and returns main()'s exit status. */
int run_tests(const char *name, TCase *tests);

#endif
