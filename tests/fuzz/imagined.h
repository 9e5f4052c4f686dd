/* A device with no driver, on which a call is checked, planned and proved, but nothing runs. Each
 * plan must be one that a device could launch. */
#ifndef TESTS_FUZZ_IMAGINED_H
#define TESTS_FUZZ_IMAGINED_H

#include "draw.h"

#include <clpool/runtime.h>

enum {
    IMAGINED_BUFFERS = 128
};

/* There is one at a time. */
clpool_runtime *imagine_runtime(source *from);
void forget_runtime(void);

/* Mostly large enough for anything. */
cl_mem imagine_buffer(source *from, int number);

/* As if tuning had chosen this variant, and drawn knobs, for every call. */
void imagine_tuning(source *from, const char *variant);

/* The calls so far that had work, and were planned to their end. */
long count_accepted(const char *operation);
void report_accepted(void);

#endif
