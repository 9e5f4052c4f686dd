#include "transcript.h"

#include "platform/files.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static FILE *file;
static const char *file_path;

bool open_transcript(const char *path) {
    if (strcmp(path, "-") == 0)
        return FAIL_USAGE("--report takes a file's name; the report is printed as well");
    file_path = path;
    return (file = fopen(path, "w")) || FAIL("%s: %s", path, strerror(errno));
}

void say(const char *format, ...) {
    FILE *outputs[] = {stdout, file, NULL};
    for (FILE **output = outputs; *output; output++) {
        va_list values;
        va_start(values, format);
        vfprintf(*output, format, values);
        va_end(values);
        fflush(*output);
    }
}

bool close_transcript(bool ok) {
    if (!ok)
        fprintf(file, "\nFailed: %s\n", failure_text());
    int error = clp_close_draft(file, false);
    file = NULL;
    return error ? FAIL("%s: %s", file_path, strerror(error)) : ok;
}
