/* Running a Check suite. */
#ifndef SUPPORT_SUITE_H
#define SUPPORT_SUITE_H

#include <check.h>

/* Runs the tests as a suite of this name, and returns main()'s exit status. */
int run_tests(const char *name, TCase *tests);

#endif
