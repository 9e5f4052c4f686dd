/* What the tuning tests add to the runtime's fixture. */
#ifndef TESTS_TUNING_TUNED_H
#define TESTS_TUNING_TUNED_H

#include "runtime/fixture.h"

#define HEADER "clpool-tuning 1.0\n"
#define JOB_KEY "max_pool x=float32:Nx4x8x8:123 y=float32:Nx4x4x4:123 window=2x2 stride=2x2 pad=0x0"

typedef struct text {
    char bytes[8192];
} text;

path tuning_path(void);
text read_text(path file);

/* Puts the runtime's device for each THIS. */
text for_this_device(const char *pattern);

/* Moves the job to a runtime with the test's tuning file. The second writes that file first. */
void reopen(void);
void reopen_with(const char *pattern);

/* The latest launch's variant and details, as "[general] float32 ...". */
const char *latest_record(void);

/* Runs the job, checks its answer and returns the record. */
const char *run_job(void);

#endif
