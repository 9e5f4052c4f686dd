/* The heap blocks and OpenCL references that the library holds. Any thread may call these. */
#ifndef TESTS_FAULTS_LEDGER_H
#define TESTS_FAULTS_LEDGER_H

/* Both pass over NULL. Dropping what is not held aborts. */
void ledger_hold(const void *object, const char *source);
void ledger_drop(const void *object);

int ledger_count(void);

/* The function that gave the library the last of them. */
const char *ledger_newest(void);

#endif
