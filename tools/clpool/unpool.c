/* The commands that read indices: max-unpool and convert-indices. */
#include "job.h"

#include <inttypes.h>
#include <string.h>

static const flag read_indices_flags[] = {
    {"indices", "FILE", "the .npy file from max-pool --indices, of any integer type"},
    {0},
};

static const flag origin_flags[] = {
    {"size", "N|HxW", "the size before pooling"},
    {"adaptive", NULL, "the pooling was adaptive or global; needs --size, not --kernel"},
    {0},
};

static const flag convert_flags[] = {
    {"output", "OUT", "where the converted indices go, as .npy; it may be IN"},
    {"to", "FORMAT", "an --index-format, or the name of a framework"},
    {"channels-last", NULL, "IN and OUT are NxHxWxC or HxWxC"},
    {0},
};

/* Narrow unsigned indices mean "none" with all bits set, but only where the library takes them. */
static bool widen_unless_window_local(job *task, const clpool_tensor *x) {
    clpool_dtype dtype = task->indices.tensor.dtype;
    clpool_tensor narrowest;
    bool taken = task->window.index_format == CLPOOL_INDEX_WINDOW &&
                 clpool_describe_indices(&task->window, x, &narrowest) == CLPOOL_OK &&
                 clpool_dtype_size(narrowest.dtype) <= clpool_dtype_size(dtype);
    return dtype == CLPOOL_INT64 || taken || widen_integers(&task->indices);
}

/* Loads the indices, and describes the tensor that they point into, laid out like `pooled`. */
static bool load_indices_into(job *task, const char *path, const clpool_tensor *pooled,
                              clpool_tensor *x) {
    clpool_window *window = &task->window;
    int64_t size[CLPOOL_MAX_WINDOW_RANK];
    if (!flag_sizes(task->args, "size", 1, window->rank, size) || !job_load_indices(task, path))
        return false;
    const clpool_tensor *indices = &task->indices.tensor;
    if (memcmp(indices->shape, pooled->shape, (size_t)pooled->rank * sizeof(int64_t)) != 0)
        return FAIL("the values are %s, but the indices in %s are %s",
                    SIZES(pooled->shape, pooled->rank), path, SIZES(indices->shape, indices->rank));
    if (window->placement == CLPOOL_ADAPTIVE)
        memcpy(window->adaptive_output, plane_of(pooled), (size_t)window->rank * sizeof(int64_t));
    return succeeded(clpool_describe_unpooled(window, pooled,
                                              flag_text(task->args, "size") ? size : NULL, x)) &&
           widen_unless_window_local(task, x);
}

static bool check_indices(const job *task, const char *path, const clpool_tensor *x) {
    clpool_status status =
        clpool_check_indices(task->runtime, &task->window, x, &task->indices.tensor, NULL);
    if (status == CLPOOL_BAD_INDEX && !flag_text(task->args, "size"))
        return FAIL("%s: %s. The default size is %s; if the size before pooling was another, give "
                    "it with --size",
                    path, clpool_last_error(), SIZES(plane_of(x), task->window.rank));
    return succeeded(status) || FAIL_IN(path);
}

/* Counts the indices that name a cell outside their own window. */
static bool count_strays(const job *task, const clpool_tensor *x, int64_t *strays) {
    *strays = 0;
    if (task->window.index_format == CLPOOL_INDEX_WINDOW)
        return true;
    const clpool_tensor *indices = &task->indices.tensor;
    array local = {0};
    bool ok =
        create_result(task->runtime, clpool_tensor_like(indices, CLPOOL_INT64, NULL), &local) &&
        succeeded(clpool_convert_indices(task->runtime, &task->window, x, indices,
                                         CLPOOL_INDEX_WINDOW, &local.tensor, NULL)) &&
        download_array(task->runtime, &local);
    double none = task->window.index_format == CLPOOL_INDEX_PLANE_FROM_ONE ? 0 : -1;
    for (int64_t i = 0, count = clpool_tensor_elements(indices); ok && i < count; i++)
        *strays += array_value(&local, i) < 0 && array_value(&task->indices, i) != none;
    array_free(&local);
    return ok;
}

/* Indices decoded with the wrong width can all fit the plane, and still shear the picture. */
static bool note_if_size_looks_wrong(const job *task, const clpool_tensor *x) {
    int64_t strays = 0;
    if (!flag_text(task->args, "size") && !count_strays(task, x, &strays))
        return false;
    if (strays)
        note("%" PRId64 " indices lie outside their windows at the default size, %s; if the size "
             "before pooling was another, give it with --size",
             strays, SIZES(plane_of(x), task->window.rank));
    return true;
}

static bool unpool(job *task) {
    const char *path = flag_text(task->args, "indices");
    clpool_tensor x;
    return require_flag(task->args, "indices") && job_load_input(task) &&
           load_indices_into(task, path, &task->input.tensor, &x) && job_start(task) &&
           check_indices(task, path, &x) && note_if_size_looks_wrong(task, &x) &&
           create_result(task->runtime, x, &task->result) &&
           succeeded(clpool_max_unpool(task->runtime, &task->window, &task->input.tensor,
                                       &task->indices.tensor, &task->result.tensor,
                                       &task->launch)) &&
           job_save(task, NULL);
}

static bool read_target_format(const arguments *args, clpool_index_format *format) {
    if (!require_flag(args, "to"))
        return false;
    int framework = find_choice(flag_text(args, "to"), framework_names()), chosen = 0;
    clpool_window preset = {0};
    bool ok =
        framework >= 0
            ? succeeded(clpool_window_like(&preset, (clpool_framework)framework, CLPOOL_POOL_MAX))
            : flag_choice(args, "to", index_format_names(), &chosen) ||
                  FAIL_USAGE("%s, or a framework", failure_text());
    *format = framework >= 0 ? preset.index_format : (clpool_index_format)chosen;
    return ok;
}

static bool convert(job *task) {
    const char *path = task->args->operands[0];
    const clpool_tensor *indices = &task->indices.tensor;
    clpool_index_format format;
    clpool_dtype dtype;
    clpool_tensor x;
    int64_t strays = 0;
    if (!require_flag(task->args, "size") || !read_target_format(task->args, &format) ||
        !job_plan_indices(task, flag_text(task->args, "output"), &dtype) ||
        !load_indices_into(task, path, indices, &x) || !job_start(task) ||
        !check_indices(task, path, &x) ||
        (format == CLPOOL_INDEX_WINDOW && !count_strays(task, &x, &strays)))
        return false;
    if (strays)
        return FAIL("%s: %" PRId64 " indices lie outside their windows, so they have no "
                    "window-local form; check --size and the window",
                    path, strays);
    return create_result(task->runtime, clpool_tensor_like(indices, dtype, NULL), &task->result) &&
           succeeded(clpool_convert_indices(task->runtime, &task->window, &x, indices, format,
                                            &task->result.tensor, &task->launch)) &&
           job_save(task, NULL);
}

static bool run_on_indices(const arguments *args, bool (*work)(job *)) {
    bool adaptive = flag_text(args, "adaptive");
    for (const flag *sliding = sliding_flags; sliding->name; sliding++)
        if (!exclusive_flags(args, "adaptive", sliding->name))
            return false;
    window_request request = {CLPOOL_POOL_MAX, adaptive ? CLPOOL_ADAPTIVE : CLPOOL_SLIDING,
                              CLPOOL_PYTORCH};
    return (!adaptive || require_flag(args, "size")) && run_job(args, request, work);
}

static bool run_unpool(const arguments *args) {
    return run_on_indices(args, unpool);
}

static bool run_convert(const arguments *args) {
    return run_on_indices(args, convert);
}

const command max_unpool_command = {
    .name = "max-unpool",
    .summary = "Put pooled maxima back in their cells, and zero elsewhere",
    .usage = "IN -o OUT --indices FILE --kernel N|HxW [--size HxW] [FLAGS]",
    .details =
        "Give the window that pooled IN. Several sizes pool to the same one, so give --size\n"
        "too unless the windows fitted exactly. An index outside the plane is an error.\n"
        "\n" AXES_HELP,
    .examples =
        "  clpool max-pool x.npy -o y.npy --indices i.npy --kernel 2\n"
        "  clpool max-unpool y.npy -o restored.npy --indices i.npy --kernel 2 --size 45x61\n",
    .operands = 1,
    .flags = {file_flags, read_indices_flags, origin_flags, sliding_flags, window_flags,
              index_format_flags, device_flags},
    .run = run_unpool,
};

const command convert_indices_command = {
    .name = "convert-indices",
    .summary = "Rewrite max-pool indices in another framework's format",
    .usage = "IN -o OUT --to FORMAT --size HxW --kernel N|HxW [FLAGS]",
    .details = "IN is a .npy file of any integer type. --like or --index-format says which format\n"
               "it is in, and the window is the one that made it.\n",
    .examples = "  clpool convert-indices i.npy -o onnx.npy --to onnx --size 50x32 --kernel 2\n"
                "  clpool convert-indices i.npy -o i.npy --like chainer --to pytorch --size 50x32 "
                "--kernel 2\n",
    .operands = 1,
    .flags = {convert_flags, index_type_flags, origin_flags, sliding_flags, window_flags,
              index_format_flags, device_flags},
    .run = run_convert,
};
