/* The split and concat commands. */
#include "job.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILES_HELP                                                                                 \
    "Files are .npy arrays, PNGs or JPEGs. An array keeps its type and its axes; a picture is\n"   \
    "CxHxW float32, so its channels are axis 0.\n"

static const flag shared_flags[] = {
    {"output", "OUT", "where the result goes"},
    {"axis", "N", "from 0; -1 is the last"},
    BIT_DEPTH_FLAG,
    {0},
};

static const flag split_flags[] = {
    {"sizes", "A,B,..", "the parts' sizes, which add up to the axis"},
    {"parts", "N",
     "N parts, as even as can be, the larger first\n(default: one for each position on the axis)"},
    {"keep", "I,J,..", "only these parts, from 0 (default: all)"},
    {0},
};

typedef struct split_job {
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
} split_job;

static bool read_shared_flags(split_job *task) {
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

static bool run_split_job(const arguments *args, bool (*work)(split_job *)) {
    split_job *task = calloc(1, sizeof *task);
    if (!task)
        return FAIL("%s", strerror(errno));
    task->args = args;
    bool ok = read_shared_flags(task) && work(task);
    array_free(&task->whole);
    for (int i = 0; i < task->partition.count; i++) {
        array_free(&task->parts[i]);
        free(task->paths[i]);
    }
    clpool_runtime_destroy(task->runtime);
    free(task);
    return ok;
}

/* Reads "3,0,2", and returns how many numbers it held; 0 if it is no such list. */
static int parse_list(const char *text, int64_t *numbers, int capacity) {
    for (int count = 0; count < capacity && isdigit((unsigned char)*text);) {
        char *end;
        errno = 0;
        numbers[count++] = strtoll(text, &end, 10);
        if (errno || !strchr(",", *end))
            break;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

static bool flag_list(const arguments *args, const char *name, int64_t *numbers, int *count) {
    const char *text = flag_text(args, name);
    *count = parse_list(text, numbers, CLPOOL_MAX_PARTS);
    return *count ||
           FAIL_USAGE("--%s is '%s', but must be a list such as 2,0,3, of at most %d numbers", name,
                      text, CLPOOL_MAX_PARTS);
}

static bool find_axis(const split_job *task, const char *path, const clpool_tensor *tensor,
                      int *axis) {
    *axis = task->partition.axis + (task->partition.axis < 0 ? tensor->rank : 0);
    return (*axis >= 0 && *axis < tensor->rank) ||
           FAIL("%s has %d axes, so there is no axis %d", path, tensor->rank, task->partition.axis);
}

static bool choose_sizes(split_job *task) {
    int axis;
    if (!exclusive_flags(task->args, "sizes", "parts") ||
        !find_axis(task, task->args->operands[0], &task->whole.tensor, &axis))
        return false;
    if (flag_text(task->args, "sizes"))
        return flag_list(task->args, "sizes", task->sizes, &task->partition.count);
    int64_t length = task->whole.tensor.shape[axis], count = length;
    if (!flag_integer(task->args, "parts", &count))
        return false;
    if (count < 1 || count > CLPOOL_MAX_PARTS)
        return FAIL_USAGE("that makes %" PRId64 " parts; give --parts of 1 to %d, or --sizes",
                          count, CLPOOL_MAX_PARTS);
    task->partition.count = (int)count;
    for (int i = 0; i < count; i++)
        task->sizes[i] = length / count + (i < length % count);
    return true;
}

static bool choose_kept(split_job *task) {
    int64_t kept[CLPOOL_MAX_PARTS];
    int count;
    if (!flag_text(task->args, "keep"))
        return true;
    if (!flag_list(task->args, "keep", kept, &count))
        return false;
    memset(task->dropped, true, sizeof task->dropped);
    for (int i = 0; i < count; i++) {
        if (kept[i] >= task->partition.count)
            return FAIL_USAGE("--keep has %" PRId64 ", but the parts are 0 to %d", kept[i],
                              task->partition.count - 1);
        task->dropped[kept[i]] = false;
    }
    return true;
}

/* OUT is text, not a format: only its first %d is replaced. */
static bool name_parts(split_job *task) {
    const char *pattern = flag_text(task->args, "output"), *mark = strstr(pattern, "%d");
    size_t size = strlen(pattern) + sizeof "2147483647";
    for (int i = 0, named = 0; i < task->partition.count; i++) {
        if (task->dropped[i])
            continue;
        if (!mark && named++)
            return FAIL_USAGE("-o is %s, but needs %%d for each part's number", pattern);
        if (!(task->paths[i] = malloc(size)))
            return FAIL("%s", strerror(errno));
        if (mark)
            snprintf(task->paths[i], size, "%.*s%d%s", (int)(mark - pattern), pattern, i, mark + 2);
        else
            snprintf(task->paths[i], size, "%s", pattern);
    }
    return true;
}

static bool save_parts(split_job *task) {
    size_t count = 0;
    for (int i = 0; i < task->partition.count; i++) {
        if (task->dropped[i])
            continue;
        if (!download_array(task->runtime, &task->parts[i]))
            return false;
        task->parts[i].bit_depth = task->bit_depth ? task->bit_depth : task->whole.bit_depth;
        task->outputs[count++] = (output){task->paths[i], task->encode, task->parts[i]};
    }
    return save_outputs(task->outputs, count);
}

static bool split(split_job *task) {
    bool ok = load_array(task->args->operands[0], &task->whole) && choose_sizes(task) &&
              choose_kept(task) && name_parts(task) &&
              succeeded(clpool_describe_parts(&task->partition, &task->whole.tensor, task->sizes,
                                              task->tensors)) &&
              open_device(task->args, (clpool_options){0}, &task->runtime) &&
              upload_array(task->runtime, &task->whole);
    for (int i = 0; ok && i < task->partition.count; i++) {
        ok = task->dropped[i] || create_result(task->runtime, task->tensors[i], &task->parts[i]);
        task->tensors[i].buffer = task->parts[i].tensor.buffer;
    }
    return ok &&
           succeeded(clpool_split(task->runtime, &task->partition, &task->whole.tensor,
                                  task->tensors, &task->launch)) &&
           save_parts(task);
}

/* Sets `model` to the first operand that is a file. */
static bool load_parts(split_job *task, int *model) {
    static const char zeros[] = "zeros=";
    task->partition.count = task->args->operand_count;
    *model = -1;
    for (int i = 0; i < task->partition.count; i++) {
        const char *path = task->args->operands[i];
        task->dropped[i] = strncmp(path, zeros, strlen(zeros)) == 0 &&
                           parse_list(path + strlen(zeros), &task->sizes[i], 1);
        if (task->dropped[i])
            continue;
        if (!load_array(path, &task->parts[i]))
            return false;
        int depth = task->parts[i].bit_depth, *so_far = &task->whole.bit_depth;
        if (depth && *so_far && depth != *so_far)
            return FAIL("%s has %d-bit samples, but a picture before it has %d-bit ones", path,
                        depth, *so_far);
        *so_far = depth ? depth : *so_far;
        *model = *model < 0 ? i : *model;
    }
    return *model >= 0 || FAIL_USAGE("at least one IN must be a file, to give the shape");
}

/* Adds a part at a time, to name the file that does not fit. */
static bool describe_joined(split_job *task, int model, clpool_tensor *joined) {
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

static bool concat(split_job *task) {
    int model;
    clpool_tensor joined = {0};
    bool ok = load_parts(task, &model) && describe_joined(task, model, &joined) &&
              open_device(task->args, (clpool_options){0}, &task->runtime) &&
              create_result(task->runtime, joined, &task->whole);
    for (int i = 0; ok && i < task->partition.count; i++) {
        ok = task->dropped[i] || upload_array(task->runtime, &task->parts[i]);
        task->tensors[i].buffer = task->parts[i].tensor.buffer;
    }
    if (task->bit_depth)
        task->whole.bit_depth = task->bit_depth;
    return ok &&
           succeeded(clpool_concat(task->runtime, &task->partition, task->tensors,
                                   &task->whole.tensor, &task->launch)) &&
           download_array(task->runtime, &task->whole) &&
           save_outputs(&(output){flag_text(task->args, "output"), task->encode, task->whole}, 1);
}

static bool run_split(const arguments *args) {
    return run_split_job(args, split);
}

static bool run_concat(const arguments *args) {
    return run_split_job(args, concat);
}

const command split_command = {
    .name = "split",
    .summary = "Cut an array or picture into parts along an axis",
    .usage = "IN -o OUT --axis N [FLAGS]",
    .details = FILES_HELP "Each part is saved as OUT, with its number in place of %d.\n",
    .examples = "  clpool split photo.png -o channel%d.png --axis 0 --keep 0,2\n"
                "  clpool split x.npy -o part%d.npy --axis -1 --sizes 64,0,32\n",
    .operands = 1,
    .flags = {shared_flags, split_flags, device_flags},
    .run = run_split,
};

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
    .flags = {shared_flags, device_flags},
    .run = run_concat,
};
