/* Which of the library's calls fail. Each round fails the first call that no earlier round did.
 * A call is known by its stack and by how often the round has seen that stack, so the order of
 * calls may vary between rounds. */
#ifndef TESTS_FAULTS_SCHEDULE_H
#define TESTS_FAULTS_SCHEDULE_H

#include <stdbool.h>

typedef enum fault_kind {
    FAULT_PASSING, /* one call fails, for lack of memory or disk */
    FAULT_LASTING, /* so do all after it, as when a device is lost */
    FAULT_KINDS
} fault_kind;

/* Forgets earlier rounds. Of the calls with one stack, only the first `repeats` get a round. */
void start_schedule(fault_kind kind, int repeats);

void start_round(void);

/* The function that failed first, or NULL if every call has had its round. */
const char *end_round(void);

/* For the wrappers. */
bool should_fail(const char *function);
bool faults_last(void);

#endif
