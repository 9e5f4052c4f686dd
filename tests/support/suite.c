#include "support/suite.h"

#include <stdbool.h>
#include <stdlib.h>

int run_tests(const char *name, TCase *tests) {
    /* The proof would hide a wrong kernel from the tests, by passing it over. */
    static char no_proof[] = "CLPOOL_PROOF=off";
    if (!getenv("CLPOOL_PROOF"))
        putenv(no_proof);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    /* The tests share one runtime and its programs, which would not survive a fork. */
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
