/* What the split and concat commands share: a whole array, and its parts. */
#ifndef COMMAND_PARTS_JOB_H
#define COMMAND_PARTS_JOB_H

#include "job.h"

#define FILES_HELP                                                                                 \
    "Files are .npy arrays, PNGs or JPEGs. An array keeps its type and its axes; a picture is\n"   \
    "CxHxW float32, so its channels are axis 0, or with --channels-last axis 2.\n"

extern const flag parts_flags[];

typedef struct parts_job {
    const arguments *args;
    clpool_runtime *runtime;
    clpool_launch launch;
    clpool_partition partition;
    encoder *encode;
    int bit_depth;
    array whole, parts[CLPOOL_MAX_PARTS];
    clpool_tensor tensors[CLPOOL_MAX_PARTS]; /* the parts', side by side for the library */
    bool dropped[CLPOOL_MAX_PARTS];
    int64_t sizes[CLPOOL_MAX_PARTS];
    output outputs[CLPOOL_MAX_PARTS];
    char *paths[CLPOOL_MAX_PARTS];
} parts_job;

/* Reads parts_flags, does the work, and frees what it left in the job. */
bool run_parts_job(const arguments *args, bool (*work)(parts_job *));

/* These two turn a picture's axes if --channels-last is given. An output's values mean what the
 * whole's do. */
bool load_operand(const parts_job *task, int number, array *loaded);
output output_of(const parts_job *task, const char *path, array values);

/* Counts --axis from the first axis of the tensor in `path`. */
bool find_axis(const parts_job *task, const char *path, const clpool_tensor *tensor, int *axis);

#endif
