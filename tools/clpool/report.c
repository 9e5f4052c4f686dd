#include "report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Room for a path and a compiler's log. */
static char failure[16384];
static bool misuse;

static void record(bool is_misuse, const char *format, va_list values) {
    char text[sizeof failure];
    vsnprintf(text, sizeof text, format, values);
    memcpy(failure, text, strlen(text) + 1);
    misuse = is_misuse;
}

void record_failure(const char *format, ...) {
    va_list values;
    va_start(values, format);
    record(false, format, values);
    va_end(values);
}

void record_misuse(const char *format, ...) {
    va_list values;
    va_start(values, format);
    record(true, format, values);
    va_end(values);
}

bool succeeded(clpool_status status) {
    return status == CLPOOL_OK || FAIL("%s", clpool_last_error());
}

const char *failure_text(void) {
    return failure;
}

bool failure_is_misuse(void) {
    return misuse;
}

void note(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("clpool: note: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
}

sizes_text join_sizes(const int64_t *sizes, int count, const char *separator) {
    sizes_text joined = {""};
    for (int i = 0; i < count; i++) {
        size_t used = strlen(joined.text);
        snprintf(joined.text + used, sizeof joined.text - used, "%s%" PRId64, i ? separator : "",
                 sizes[i]);
    }
    return joined;
}
