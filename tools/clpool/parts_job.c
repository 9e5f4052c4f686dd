#include "parts_job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PICTURE_DIMS = 2,
};

const flag parts_flags[] = {
    {"output", "OUT", "where the result goes"},
    {"axis", "N", "from 0; -1 is the last"},
    {"channels-last", NULL, "a picture's axes are HxWxC, as in the .npy files, in and out"},
    BIT_DEPTH_FLAG,
    {0},
};

static bool read_parts_flags(parts_job *task) {
    const arguments *args = task->args;
    int64_t axis = 0;
    if (!require_flag(args, "output") || !require_flag(args, "axis") ||
        !flag_integer(args, "axis", &axis))
        return false;
    if (axis < -CLPOOL_MAX_RANK || axis >= CLPOOL_MAX_RANK)
        return FAIL_USAGE("--axis is %" PRId64 ", but arrays have at most %d axes", axis,
                          CLPOOL_MAX_RANK);
    task->partition = (clpool_partition){.axis = (int)axis, .dropped = task->dropped};
    task->launch = launch_from_flags(args);
    return choose_encoder(flag_text(args, "output"), &task->encode) &&
           read_bit_depth(args, &task->bit_depth);
}

bool run_parts_job(const arguments *args, bool (*work)(parts_job *)) {
    parts_job *task = calloc(1, sizeof *task);
    if (!task)
        return FAIL("%s", strerror(errno));
    task->args = args;
    bool ok = read_parts_flags(task) && work(task);
    array_free(&task->whole);
    for (int i = 0; i < task->partition.count; i++) {
        array_free(&task->parts[i]);
        free(task->paths[i]);
    }
    clpool_runtime_destroy(task->runtime);
    free(task);
    return ok;
}

bool load_operand(const parts_job *task, int number, array *loaded) {
    if (!load_array(task->args->operands[number], loaded))
        return false;
    int rank = loaded->tensor.rank, channels = moved_channel_axis(task->args, rank, PICTURE_DIMS);
    if (channels >= 0 && loaded->bit_depth)
        move_axis(&loaded->tensor, channels, rank - 1);
    return true;
}

output output_of(const parts_job *task, const char *path, array values) {
    int rank = values.tensor.rank, channels = moved_channel_axis(task->args, rank, PICTURE_DIMS);
    if (channels >= 0 && task->encode != encode_npy)
        move_axis(&values.tensor, rank - 1, channels);
    values.bit_depth = task->bit_depth ? task->bit_depth : task->whole.bit_depth;
    values.is_uint64 = task->whole.is_uint64;
    return (output){path, task->encode, values};
}

bool find_axis(const parts_job *task, const char *path, const clpool_tensor *tensor, int *axis) {
    *axis = task->partition.axis + (task->partition.axis < 0 ? tensor->rank : 0);
    return (*axis >= 0 && *axis < tensor->rank) ||
           FAIL("%s has %d axes, so there is no axis %d", path, tensor->rank, task->partition.axis);
}
