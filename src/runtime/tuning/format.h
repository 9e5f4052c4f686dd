/* The tuning file's text, which docs/tuning.md defines. Nothing here touches a file or a device. */
#ifndef CLP_TUNING_FORMAT_H
#define CLP_TUNING_FORMAT_H

#include <clpool/runtime.h>
#include <stdio.h>

#include "runtime/tuning/settings.h"

typedef struct clp_slice {
    const char *start;
    size_t length;
} clp_slice;

typedef struct clp_entry {
    clp_slice device, problem;
    int64_t batch;
    clp_setting setting;
    clp_slice line; /* with its ending */
} clp_entry;

typedef struct clp_parsed_tuning {
    clp_entry *entries; /* they point into the bytes; free the array after a failure too */
    size_t count, unreadable_lines;
    bool has_header; /* only a file of comments and blank lines lacks one */
} clp_parsed_tuning;

/* Takes any bytes. Fails if they are no tuning file, or one of another major version. */
clpool_status clp_parse_tuning(const char *bytes, size_t size, clp_parsed_tuning *parsed);

clp_slice clp_slice_of(const char *text);
bool clp_slices_match(clp_slice one, clp_slice other);

typedef struct clp_device_key {
    char text[768];
} clp_device_key;

clp_device_key clp_key_of_device(const clpool_device *device);

/* `newline` is "\n" or "\r\n". */
void clp_write_tuning_header(FILE *file, const char *newline);
void clp_write_entry(FILE *file, const clp_entry *entry, const char *remark, const char *newline);

#endif
