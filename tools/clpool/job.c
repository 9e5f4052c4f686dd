#include "job.h"

const flag file_flags[] = {
    {"output", "OUT", "where the result goes; it may be IN"},
    {"channels-last", NULL, ".npy files, in and out, are NxHxWxC or HxWxC"},
    BIT_DEPTH_FLAG,
    {0},
};

const flag index_type_flags[] = {
    {"index-type", "TYPE", "int64 (the default), int32, or for window indices uint8 or uint16"},
    {0},
};

enum {
    LEADING_AXES = 2, /* N and C */
};

const int64_t *plane_of(const clpool_tensor *tensor) {
    return tensor->shape + LEADING_AXES;
}

bool read_bit_depth(const arguments *args, int *bit_depth) {
    static const char *const depths[] = {"8", "16", NULL};
    int depth = -1;
    bool ok = flag_choice(args, "bit-depth", depths, &depth);
    *bit_depth = 8 * (depth + 1);
    return ok;
}

static bool read_file_flags(job *task) {
    const arguments *args = task->args;
    const char *path = flag_text(args, "output"), *indices_path = flag_text(args, "indices");
    if (!require_flag(args, "output") || !choose_encoder(path, &task->encode_result) ||
        !read_bit_depth(args, &task->bit_depth))
        return false;
    if (indices_path && same_file(indices_path, args->operands[0]))
        return FAIL_USAGE("IN and --indices are the same file, %s", indices_path);
    return !indices_path || !same_file(path, indices_path) ||
           FAIL_USAGE("-o and --indices are the same file, %s", path);
}

bool run_job(const arguments *args, window_request request, bool (*work)(job *)) {
    job task = {.args = args, .request = request, .launch = launch_from_flags(args)};
    bool ok = read_file_flags(&task) && window_from_flags(args, &task.request, &task.window) &&
              work(&task);
    array_free(&task.input);
    array_free(&task.indices);
    array_free(&task.result);
    clpool_runtime_destroy(task.runtime);
    return ok;
}

static bool adopt_axes(job *task, const char *path, array *loaded) {
    clpool_tensor *tensor = &loaded->tensor;
    int dims = task->window.rank;
    if (tensor->rank < dims || tensor->rank > dims + LEADING_AXES)
        return FAIL("%s is %s, but %d-D pooling takes %d to %d axes; see --dims", path,
                    SIZES(tensor->shape, tensor->rank), dims, dims, dims + LEADING_AXES);
    if (!task->file_rank)
        task->file_rank = tensor->rank;
    int channel_axis = moved_channel_axis(task->args, tensor->rank, task->window.rank);
    if (channel_axis >= 0 && !loaded->bit_depth)
        move_axis(tensor, tensor->rank - 1, channel_axis);
    while (tensor->rank < dims + LEADING_AXES)
        add_first_axis(tensor);
    return true;
}

static output restore_axes(const job *task, const char *path, encoder *encode, array values) {
    clpool_tensor *tensor = &values.tensor;
    while (tensor->rank > task->file_rank)
        drop_first_axis(tensor);
    int channel_axis = moved_channel_axis(task->args, tensor->rank, task->window.rank);
    if (channel_axis >= 0 && encode == encode_npy)
        move_axis(tensor, channel_axis, tensor->rank - 1);
    return (output){path, encode, values};
}

bool job_load_input(job *task) {
    const char *path = task->args->operands[0];
    return load_array(path, &task->input) && adopt_axes(task, path, &task->input);
}

bool job_load_indices(job *task, const char *path) {
    return load_indices(path, &task->indices) && adopt_axes(task, path, &task->indices);
}

static void flip_top_bits(const job *task, array *values) {
    int64_t count = task->flips_top_bits ? clpool_tensor_elements(&values->tensor) : 0;
    for (int64_t i = 0; i < count; i++)
        ((uint64_t *)values->data)[i] ^= UINT64_C(1) << 63;
}

bool job_start(job *task) {
    flip_top_bits(task, &task->input);
    return open_device(task->args, (clpool_options){0}, &task->runtime) &&
           (!task->input.data || upload_array(task->runtime, &task->input)) &&
           (!task->indices.data || upload_array(task->runtime, &task->indices));
}

bool job_plan_indices(const job *task, const char *path, clpool_dtype *dtype) {
    static const char *const names[] = {"int64", "int32", "uint16", "uint8", NULL};
    static const clpool_dtype dtypes[] = {CLPOOL_INT64, CLPOOL_INT32, CLPOOL_UINT16, CLPOOL_UINT8};
    int chosen = 0;
    encoder *encode = NULL;
    if (!choose_encoder(path, &encode) || encode != encode_npy)
        return FAIL_USAGE("%s: indices can only be saved as .npy", path);
    if (!flag_choice(task->args, "index-type", names, &chosen))
        return false;
    *dtype = dtypes[chosen];
    return true;
}

bool job_save(job *task, const char *indices_path) {
    if (!download_array(task->runtime, &task->result) ||
        (indices_path && !download_array(task->runtime, &task->indices)))
        return false;
    flip_top_bits(task, &task->result);
    task->result.is_uint64 = task->input.is_uint64;
    task->result.bit_depth = task->bit_depth ? task->bit_depth : task->input.bit_depth;
    output outputs[2] = {
        restore_axes(task, flag_text(task->args, "output"), task->encode_result, task->result),
    };
    if (indices_path)
        outputs[1] = restore_axes(task, indices_path, encode_npy, task->indices);
    return save_outputs(outputs, indices_path ? 2 : 1);
}
