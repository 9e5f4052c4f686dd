/* The concat command. */
#include "parts_job.h"

#include <string.h>

/* Sets `model` to the first operand that is a file. */
static bool load_parts(parts_job *task, int *model) {
    static const char zeros[] = "zeros=";
    task->partition.count = task->args->operand_count;
    *model = -1;
    for (int i = 0; i < task->partition.count; i++) {
        const char *path = task->args->operands[i];
        task->dropped[i] = strncmp(path, zeros, strlen(zeros)) == 0 &&
                           parse_list(path + strlen(zeros), "", &task->sizes[i], 1);
        if (task->dropped[i])
            continue;
        if (!load_operand(task, i, &task->parts[i]))
            return false;
        int depth = task->parts[i].bit_depth, *so_far = &task->whole.bit_depth;
        if (depth && *so_far && depth != *so_far)
            return FAIL("%s has %d-bit samples, but a picture before it has %d-bit ones", path,
                        depth, *so_far);
        *so_far = depth ? depth : *so_far;
        *model = *model < 0 ? i : *model;
        const char *type = array_type_name(&task->parts[i]),
                   *first_type = array_type_name(&task->parts[*model]);
        if (strcmp(type, first_type) != 0)
            return FAIL("%s: its type is %s, but that of %s is %s", path, type,
                        task->args->operands[*model], first_type);
        task->whole.is_uint64 = task->parts[i].is_uint64;
    }
    return *model >= 0 || FAIL_USAGE("at least one IN must be a file, to give the shape");
}

/* Adds a part at a time, to name the file that does not fit. */
static bool describe_joined(parts_job *task, int model, clpool_tensor *joined) {
    int axis;
    if (!find_axis(task, task->args->operands[model], &task->parts[model].tensor, &axis))
        return false;
    clpool_partition so_far = task->partition;
    for (int i = 0; i < task->partition.count; i++) {
        task->tensors[i] = task->parts[task->dropped[i] ? model : i].tensor;
        if (task->dropped[i])
            task->tensors[i].shape[axis] = task->sizes[i];
        so_far.count = i + 1;
        if (!succeeded(clpool_describe_joined(&so_far, task->tensors, joined)))
            return FAIL_IN(task->args->operands[i]);
    }
    return true;
}

static bool concat(parts_job *task) {
    int model;
    clpool_tensor joined = {0};
    bool ok = load_parts(task, &model) && describe_joined(task, model, &joined) &&
              open_device(task->args, (clpool_options){0}, &task->runtime) &&
              create_result(task->runtime, joined, &task->whole);
    for (int i = 0; ok && i < task->partition.count; i++) {
        ok = task->dropped[i] || upload_array(task->runtime, &task->parts[i]);
        task->tensors[i].buffer = task->parts[i].tensor.buffer;
    }
    output saved = output_of(task, flag_text(task->args, "output"), task->whole);
    return ok &&
           succeeded(clpool_concat(task->runtime, &task->partition, task->tensors,
                                   &task->whole.tensor, &task->launch)) &&
           download_array(task->runtime, &task->whole) && save_outputs(&saved, 1);
}

static bool run_concat(const arguments *args) {
    return run_parts_job(args, concat);
}

const command concat_command = {
    .name = "concat",
    .summary = "Join arrays or pictures along an axis",
    .usage = "IN... -o OUT --axis N [FLAGS]",
    .details = FILES_HELP
    "An IN of zeros=N stands for N zeros on the axis, as for a part that a split dropped.\n",
    .examples = "  clpool concat channel0.png zeros=1 channel2.png -o magenta.png --axis 0\n"
                "  clpool concat a.npy b.npy -o y.npy --axis 1\n",
    .operands = 1,
    .optional_operands = CLPOOL_MAX_PARTS - 1,
    .flags = {parts_flags, device_flags},
    .run = run_concat,
};
