/* What files.c needs from posix/ or windows/. */
#ifndef CLP_PLATFORM_SYSTEM_H
#define CLP_PLATFORM_SYSTEM_H

#include "platform/files.h"

/* The folder that an environment variable names, or one below it. */
typedef struct clp_location {
    const char *variable, *below;
} clp_location;

clp_location clp_usual_location(clp_user_folder folder);

void clp_make_one_folder(const char *path);

/* Waits until a flushed file is on the disk. A failure sets errno. */
bool clp_sync_file(FILE *file);

#endif
