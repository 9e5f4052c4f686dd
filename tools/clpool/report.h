/* Failures and notes. A function that fails records why and returns false; main() prints it. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

#include "core/attributes.h"

#include <clpool/clpool.h>

#define COUNT_OF(items) (sizeof(items) / sizeof((items)[0]))

/* The arguments may include failure_text(), to add to the latest failure. */
CLP_PRINTF(1, 2) void record_failure(const char *format, ...);
CLP_PRINTF(1, 2) void record_misuse(const char *format, ...);

/* Macros, so that the compiler and the analyser see that they are false. */
#define FAIL(...) (record_failure(__VA_ARGS__), false)
#define FAIL_USAGE(...) (record_misuse(__VA_ARGS__), false)
#define FAIL_IN(path) FAIL("%s: %s", path, failure_text())

/* Records the library's reason if the call failed. */
bool succeeded(clpool_status status);

const char *failure_text(void);
bool failure_is_misuse(void);

/* Tells the user of something that does not stop the command. */
CLP_PRINTF(1, 2) void note(const char *format, ...);

typedef struct sizes_text {
    char text[CLPOOL_MAX_RANK * 24];
} sizes_text;

sizes_text join_sizes(const int64_t *sizes, int count, const char *separator);

/* "20x16x50x32", valid until the end of the statement. */
#define SIZES(sizes, count) (join_sizes(sizes, count, "x").text)

#endif
