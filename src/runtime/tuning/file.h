/* The tuning file on disk. */
#ifndef CLP_TUNING_FILE_H
#define CLP_TUNING_FILE_H

#include <clpool/tuning.h>

#include "runtime/tuning/format.h"

enum {
    CLP_TUNING_PATH_SIZE = sizeof((clpool_tuning_file *)0)->path
};

/* Leaves `path` empty if there is to be no file. */
clpool_status clp_locate_tuning(const clpool_options *options, char path[CLP_TUNING_PATH_SIZE]);

typedef struct clp_tuning_contents {
    char *bytes;
    size_t size;
    clp_parsed_tuning parsed;
} clp_tuning_contents;

/* A missing file is empty. Free the contents after a failure too. */
clpool_status clp_read_tuning(const char *path, clp_tuning_contents *contents);
void clp_free_tuning(clp_tuning_contents *contents);

typedef void clp_tuning_writer(FILE *file, const clp_tuning_contents *old, void *context);

/* Replaces the file with what `write` makes of its contents, while other writers wait. */
clpool_status clp_rewrite_tuning(const char *path, clp_tuning_writer *write, void *context);

#endif
