/* The report as text. */
#include <clpool/check.h>

#include <stdio.h>

const char *clpool_check_name(clpool_check check) {
    static const char *const names[] = {"shapes", "written",  "bounds",
                                        "inputs", "repeats",  "inference",
                                        "batch",  "gradient", "second-order"};
    return (unsigned)check <= CLPOOL_CHECK_SECOND_ORDER ? names[check] : NULL;
}

const char *clpool_verdict_name(clpool_verdict verdict) {
    static const char *const names[] = {"skipped", "passed", "failed", "inconclusive"};
    return (unsigned)verdict <= CLPOOL_VERDICT_INCONCLUSIVE ? names[verdict] : NULL;
}

size_t clpool_format_check_report(const clpool_check_report *report, char *text, size_t size) {
    size_t length = 0;
    if (text && size > 0)
        *text = '\0';
    for (clpool_check check = 0; report && clpool_check_name(check); check++) {
        const clpool_check_result *result = &report->results[check];
        const char *verdict = clpool_verdict_name(result->verdict);
        bool fits = text && length < size;
        length += (size_t)snprintf(fits ? text + length : NULL, fits ? size - length : 0,
                                   "%-12s  %s%s%.*s\n", clpool_check_name(check),
                                   verdict ? verdict : "?", *result->message ? ": " : "",
                                   (int)sizeof result->message, result->message);
    }
    return length;
}
