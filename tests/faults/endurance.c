/* Long use in flat memory: the library's own by the ledger, and the driver's too by the heap. */
#include "ledger.h"
#include "runtime/job.h"
#include "runtime/network.h"
#include "support/suite.h"

#include <malloc.h>
#include <stdio.h>

enum {
    RUNTIMES = 1000,
    CALLS = 100000,
    SLACK_BYTES = 256 << 10
};

static long heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

static void assert_flat(long heap_before) {
    printf("the heap grew by %ld bytes\n", heap_bytes() - heap_before);
    ck_assert_int_lt(heap_bytes(), heap_before + SLACK_BYTES);
}

static void use_runtimes(int count) {
    for (int i = 0; i < count; i++) {
        clpool_runtime *runtime;
        ck_assert_ok(clpool_runtime_create(NULL, &runtime));
        ck_assert(pools_correctly(runtime, i));
        clpool_runtime_destroy(runtime);
        ck_assert_int_eq(ledger_count(), 0);
    }
}

START_TEST(a_thousand_runtimes_leave_nothing) {
    use_runtimes(10);
    long before = heap_bytes();
    use_runtimes(RUNTIMES);
    assert_flat(before);
}
END_TEST

static void run_networks(clpool_runtime *runtime, int first, int count) {
    for (int i = first; i < first + count; i++)
        if (!network_is_right(runtime, i, NULL))
            ck_abort_msg("network %d went wrong: %s", i, clpool_last_error());
}

/* There are many more shapes than remembered plans, which the first of them fill. */
START_TEST(a_hundred_thousand_calls_over_changing_shapes_hold_no_more_than_the_first) {
    clpool_runtime *runtime;
    ck_assert_ok(clpool_runtime_create(NULL, &runtime));
    run_networks(runtime, 0, NETWORK_SHAPES);
    int held = ledger_count();
    long before = heap_bytes();
    run_networks(runtime, NETWORK_SHAPES, CALLS / NETWORK_CALLS + 1);
    ck_assert_int_eq(ledger_count(), held);
    assert_flat(before);
    clpool_runtime_destroy(runtime);
    ck_assert_int_eq(ledger_count(), 0);
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("endurance");
    tcase_add_test(tests, a_thousand_runtimes_leave_nothing);
    tcase_add_test(tests,
                   a_hundred_thousand_calls_over_changing_shapes_hold_no_more_than_the_first);
    return run_tests("endurance", tests);
}
