#include "frameworks/host.h"

#include "support/suite.h"

#include <string.h>

void check_failure(clpool_status status, clpool_status expected, const char *words) {
    ck_assert_str_eq(clpool_status_name(status), clpool_status_name(expected));
    ck_assert_msg(strstr(clpool_last_error(), words), "\"%s\" lacks \"%s\"", clpool_last_error(),
                  words);
}

int main(void) {
    TCase *tests = tcase_create("host");
    add_preset_tests(tests);
    add_refusal_tests(tests);
    add_equivalent_tests(tests);
    add_search_tests(tests);
    return run_tests("frameworks", tests);
}
