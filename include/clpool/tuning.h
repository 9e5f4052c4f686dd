/* Tuning: timing the ways to run a call on this device, and keeping the fastest.
 *
 * A runtime reads the tuning file when it is created. Winners serve calls that differ at most in
 * their batch size, by up to 8 times, and that force no variant. */
#ifndef CLPOOL_TUNING_H
#define CLPOOL_TUNING_H

#include <clpool/runtime.h>

CLPOOL_BEGIN_DECLS

/* With launch.tuning pointing at one of these, an operation first waits for its inputs, tries its
 * variants and launch shapes on them, and has the runtime adopt the winner. Then it is enqueued as
 * usual. Trials write to temporary outputs. They count only if they agree with the general variant,
 * so give ordinary, varied values. It takes seconds, and an otherwise idle device. Only the
 * operations that clpool_operation_name() lists have anything to tune. */
typedef struct clpool_tuning {
    double time_limit_seconds; /* after this it starts no more candidates; 0: none */
    /* The rest are results. */
    double default_ms, tuned_ms; /* for the call; NaN if the default was rejected */
    char default_variant[32];
    char winner[128]; /* "cpu_rows strip=2"; "" if none beat the default by more than the noise */
    int candidates;   /* that were run, the default among them */
    int rejected;     /* of those, for disagreeing with the general variant */
    bool timed_out;
    bool reserved_flags[7];
    int64_t reserved[8];
} clpool_tuning;

/* Merges what this runtime has found into its tuning file, atomically. Any number of processes may.
 * A file of a newer major version gives CLPOOL_UNSUPPORTED, and one that is no tuning file
 * CLPOOL_IO_ERROR; both are left as they are. */
CLPOOL_API clpool_status clpool_tuning_save(clpool_runtime *runtime);

typedef struct clpool_tuning_file {
    char path[4096];          /* "" if the runtime has none */
    int64_t entries;          /* for the runtime's device and driver */
    int64_t other_entries;    /* for others */
    int64_t unreadable_lines; /* which are ignored, and kept */
    int64_t reserved[8];
} clpool_tuning_file;

/* Describes the runtime's file as it is now; a missing one is empty. A runtime whose file cannot be
 * used runs untuned, and this fails as clpool_tuning_save() would, to say why. */
CLPOOL_API clpool_status clpool_tuning_info(const clpool_runtime *runtime,
                                            clpool_tuning_file *file);

CLPOOL_END_DECLS

#endif
