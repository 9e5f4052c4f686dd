/* The split command. */
#include "parts_job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const flag split_flags[] = {
    {"sizes", "A,B,..", "the parts' sizes, which add up to the axis"},
    {"parts", "N",
     "N parts, as even as can be, the larger first\n(default: one for each position on the axis)"},
    {"keep", "I,J,..", "only these parts, from 0 (default: all)"},
    {0},
};

static bool flag_list(const arguments *args, const char *name, int64_t *numbers, int *count) {
    const char *text = flag_text(args, name);
    *count = parse_list(text, ",", numbers, CLPOOL_MAX_PARTS);
    return *count ||
           FAIL_USAGE("--%s is '%s', but must be a list such as 2,0,3, of at most %d numbers", name,
                      text, CLPOOL_MAX_PARTS);
}

static bool choose_sizes(parts_job *task) {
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

static bool choose_kept(parts_job *task) {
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
static bool name_parts(parts_job *task) {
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

static bool save_parts(parts_job *task) {
    size_t count = 0;
    for (int i = 0; i < task->partition.count; i++) {
        if (task->dropped[i])
            continue;
        if (!download_array(task->runtime, &task->parts[i]))
            return false;
        task->outputs[count++] = output_of(task, task->paths[i], task->parts[i]);
    }
    return save_outputs(task->outputs, count);
}

static bool split(parts_job *task) {
    bool ok = load_operand(task, 0, &task->whole) && choose_sizes(task) && choose_kept(task) &&
              name_parts(task) &&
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

static bool run_split(const arguments *args) {
    return run_parts_job(args, split);
}

const command split_command = {
    .name = "split",
    .summary = "Cut an array or picture into parts along an axis",
    .usage = "IN -o OUT --axis N [FLAGS]",
    .details = FILES_HELP "Each part is saved as OUT, with its number in place of %d.\n",
    .examples = "  clpool split photo.png -o channel%d.png --axis 0 --keep 0,2\n"
                "  clpool split x.npy -o part%d.npy --axis -1 --sizes 64,0,32\n",
    .operands = 1,
    .flags = {parts_flags, split_flags, device_flags},
    .run = run_split,
};
