/* Output that goes to standard output, and to a file too while one is open. */
#ifndef COMMAND_TRANSCRIPT_H
#define COMMAND_TRANSCRIPT_H

#include "report.h"

bool open_transcript(const char *path);

/* Flushes at once, so that both outputs show where a driver crashed or hung. */
CLP_PRINTF(1, 2) void say(const char *format, ...);

/* Adds the failure, unless `ok`. False if either that or the writing failed. */
bool close_transcript(bool ok);

#endif
