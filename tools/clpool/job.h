/* What the commands that turn files into files share. In a job every array's axes are N, C and the
 * window's; saving gives it the input's rank and order of axes again. */
#ifndef COMMAND_JOB_H
#define COMMAND_JOB_H

#include "device.h"
#include "files.h"
#include "window_flags.h"

#define AXES_HELP                                                                                  \
    "IN is a .npy array, a PNG or a JPEG; OUT's ending chooses among the same. An array is\n"      \
    "NxCxHxW, CxHxW or HxW (in 2-D), and the result keeps its rank and type. A picture loads\n"    \
    "as CxHxW float32, 0 to 255, or 0 to 65535 if it has 16 bits.\n"

#define BIT_DEPTH_FLAG                                                                             \
    {                                                                                              \
        "bit-depth", "8|16",                                                                       \
            "whether white is 255 or 65535 when OUT is a picture\n"                                \
            "(default: as in IN; for an array 8, or 16 if it is uint16)"                           \
    }

/* Gives 0 if the flag was not given. */
bool read_bit_depth(const arguments *args, int *bit_depth);

extern const flag file_flags[];       /* -o, --channels-last and --bit-depth */
extern const flag index_type_flags[]; /* for commands that write indices */

typedef struct job {
    const arguments *args;
    window_request request;
    clpool_window window;
    clpool_runtime *runtime;
    clpool_launch launch;
    array input, indices, result;
    encoder *encode_result;
    int file_rank;       /* of the first file loaded */
    int bit_depth;       /* from --bit-depth, or 0 */
    bool flips_top_bits; /* on the device, so that uint64 values compare rightly as int64 */
} job;

/* Reads the flags, calls `work` and cleans up. */
bool run_job(const arguments *args, window_request request, bool (*work)(job *));

bool job_load_input(job *task);
bool job_load_indices(job *task, const char *path);

/* Opens the device, and uploads what was loaded. */
bool job_start(job *task);

/* Checks that indices can be saved under this name, and reads --index-type. */
bool job_plan_indices(const job *task, const char *path, clpool_dtype *dtype);

/* Downloads and saves the result, and the indices if they have a path. */
bool job_save(job *task, const char *indices_path);

/* The sizes of the axes that the window pools. */
const int64_t *plane_of(const clpool_tensor *tensor);

#endif
