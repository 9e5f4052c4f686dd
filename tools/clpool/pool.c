/* The pooling commands, from max-pool to global-avg-pool. */
#include "job.h"
#include "reference/elements.h"

#include <inttypes.h>
#include <math.h>

static const flag save_indices_flags[] = {
    {"indices", "FILE", "also save where each maximum was, as .npy"},
    {0},
};

static const flag power_flags[] = {
    {"power", "P", "the power, above 0"},
    {0},
};

static const flag size_flags[] = {
    {"size", "N|HxW", "the output's size"},
    {0},
};

static const flag sum_flags[] = {
    {"dtype", "int32|int64", "a wider type for sums of integers (default: IN's; int64 for bool)"},
    {0},
};

static bool read_power(const arguments *args, double *power) {
    return require_flag(args, "power") && flag_real(args, "power", power) &&
           ((isfinite(*power) && *power > 0) ||
            FAIL_USAGE("--power is %s, but must be finite and above 0", flag_text(args, "power")));
}

static bool read_output_size(const arguments *args, clpool_window *window) {
    return require_flag(args, "size") &&
           flag_sizes(args, "size", 1, window->rank, window->adaptive_output);
}

/* Someone who names a framework wants to know if it would not have given this result. */
static void note_if_framework_refuses(const job *task) {
    const window_request *request = &task->request;
    if (flag_text(task->args, "like") &&
        clpool_framework_accepts(request->framework, request->kind, &task->window,
                                 plane_of(&task->input.tensor)) != CLPOOL_OK)
        note("%s; pooling anyway", clpool_last_error());
}

static bool choose_sum_type(const job *task, clpool_tensor *y) {
    static const char *const names[] = {"int32", "int64", NULL};
    static const clpool_dtype dtypes[] = {CLPOOL_INT32, CLPOOL_INT64};
    int chosen = y->dtype == CLPOOL_BOOL ? 1 : -1;
    if (!flag_choice(task->args, "dtype", names, &chosen))
        return false;
    if (chosen < 0)
        return true;
    bool narrows = task->input.is_uint64 || (y->dtype == CLPOOL_UINT32 && chosen == 0);
    const char *given = task->input.is_uint64 ? "uint64" : "uint32";
    y->dtype = dtypes[chosen];
    return !narrows || FAIL("%s is no wider than %s", names[chosen], given);
}

/* An average sums in int64. PyTorch lets that wrap around for int64, so only uint64 is refused. */
static bool check_average_fits(const job *task) {
    const array *x = &task->input;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    if (x->tensor.dtype != CLPOOL_INT64)
        return true;
    if (!succeeded(clpool_window_axes(&task->window, plane_of(&x->tensor), axes)))
        return false;
    uint64_t limit = INT64_MAX;
    for (int i = 0; i < task->window.rank; i++) {
        int64_t cells = axes[i].size < axes[i].input ? axes[i].size : axes[i].input;
        limit /= (uint64_t)(cells > 1 ? cells : 1);
    }
    for (int64_t i = 0, count = clpool_tensor_elements(&x->tensor); i < count; i++) {
        uint64_t bits = ((const uint64_t *)x->data)[i];
        if ((bits >> 63 && !x->is_uint64 ? 0 - bits : bits) <= limit)
            continue;
        record_failure("%s has values beyond %" PRIu64 ", so a window's sum may overflow int64; "
                       "convert it to float64",
                       task->args->operands[0], limit);
        if (!x->is_uint64)
            note("%s", failure_text());
        return !x->is_uint64;
    }
    return true;
}

static clpool_status enqueue(const job *task, double power) {
    const clpool_tensor *x = &task->input.tensor, *y = &task->result.tensor;
    switch (task->request.kind) {
    case CLPOOL_POOL_MAX:
        return clpool_max_pool(task->runtime, &task->window, x, y,
                               task->indices.data ? &task->indices.tensor : NULL, &task->launch);
    case CLPOOL_POOL_AVG:
        return clpool_avg_pool(task->runtime, &task->window, x, y, &task->launch);
    case CLPOOL_POOL_SUM:
        return clpool_sum_pool(task->runtime, &task->window, x, y, &task->launch);
    default:
        return clpool_lp_pool(task->runtime, &task->window, power, x, y, &task->launch);
    }
}

static bool check_type_suits(const job *task) {
    clpool_dtype dtype = task->input.tensor.dtype;
    if (task->request.kind == CLPOOL_POOL_LP && !ref_is_float(dtype))
        return FAIL("Lp pooling needs a floating-point array; convert %s to float32",
                    task->args->operands[0]);
    if (task->request.kind == CLPOOL_POOL_AVG && dtype == CLPOOL_BOOL)
        return FAIL("bool cannot hold an average; convert %s to float32, or count with sum-pool",
                    task->args->operands[0]);
    return true;
}

static bool pool(job *task) {
    const char *indices_path = flag_text(task->args, "indices");
    clpool_dtype index_type = CLPOOL_INT64;
    clpool_pool_kind kind = task->request.kind;
    double power = 0;
    clpool_tensor y;
    if ((indices_path && !job_plan_indices(task, indices_path, &index_type)) ||
        (kind == CLPOOL_POOL_LP && !read_power(task->args, &power)) ||
        (task->window.placement == CLPOOL_ADAPTIVE &&
         !read_output_size(task->args, &task->window)) ||
        !job_load_input(task) || !check_type_suits(task) ||
        !succeeded(clpool_describe_pooled(&task->window, &task->input.tensor, &y)) ||
        (kind == CLPOOL_POOL_SUM && !choose_sum_type(task, &y)) ||
        (kind == CLPOOL_POOL_AVG && !check_average_fits(task)))
        return false;
    task->flips_top_bits = kind == CLPOOL_POOL_MAX && task->input.is_uint64;
    note_if_framework_refuses(task);
    return job_start(task) && create_result(task->runtime, y, &task->result) &&
           (!indices_path || create_result(task->runtime, clpool_tensor_like(&y, index_type, NULL),
                                           &task->indices)) &&
           succeeded(enqueue(task, power)) && job_save(task, indices_path);
}

#define POOLING(function, kind, placement)                                                         \
    static bool function(const arguments *args) {                                                  \
        return run_job(args, (window_request){kind, placement, CLPOOL_PYTORCH}, pool);             \
    }

POOLING(run_max, CLPOOL_POOL_MAX, CLPOOL_SLIDING)
POOLING(run_avg, CLPOOL_POOL_AVG, CLPOOL_SLIDING)
POOLING(run_sum, CLPOOL_POOL_SUM, CLPOOL_SLIDING)
POOLING(run_lp, CLPOOL_POOL_LP, CLPOOL_SLIDING)
POOLING(run_adaptive_max, CLPOOL_POOL_MAX, CLPOOL_ADAPTIVE)
POOLING(run_adaptive_avg, CLPOOL_POOL_AVG, CLPOOL_ADAPTIVE)
POOLING(run_global_max, CLPOOL_POOL_MAX, CLPOOL_GLOBAL)
POOLING(run_global_avg, CLPOOL_POOL_AVG, CLPOOL_GLOBAL)

#define MAXIMUM_FLAGS save_indices_flags, index_format_flags, index_type_flags, nan_flags

const command max_pool_command = {
    .name = "max-pool",
    .summary = "Take the maximum of each window",
    .usage = "IN -o OUT --kernel N|HxW [--indices FILE] [FLAGS]",
    .details = AXES_HELP,
    .examples = "  clpool max-pool photo.jpg -o small.png --kernel 2\n"
                "  clpool max-pool x.npy -o y.npy --indices i.npy --kernel 3 --stride 2 --pad 1\n"
                "  clpool max-pool x.npy -o y.npy --kernel 3x2 --like chainer\n",
    .operands = 1,
    .flags = {file_flags, sliding_flags, window_flags, MAXIMUM_FLAGS, device_flags},
    .run = run_max,
};

const command avg_pool_command = {
    .name = "avg-pool",
    .summary = "Take the average of each window",
    .usage = "IN -o OUT --kernel N|HxW [--exclude-pad] [--divisor N] [FLAGS]",
    .details = "Averages of integers truncate toward zero.\n\n" AXES_HELP,
    .examples = "  clpool avg-pool photo.png -o blurred.png --kernel 5 --stride 1 --pad 2 "
                "--exclude-pad\n"
                "  clpool avg-pool x.npy -o y.npy --kernel 3 --pad same --like tensorflow "
                "--channels-last\n",
    .operands = 1,
    .flags = {file_flags, sliding_flags, window_flags, divisor_flags, device_flags},
    .run = run_avg,
};

const command sum_pool_command = {
    .name = "sum-pool",
    .summary = "Take the sum of each window",
    .usage = "IN -o OUT --kernel N|HxW [FLAGS]",
    .details =
        "Sums of integers wrap around in their type, unless --dtype is wide enough.\n\n" AXES_HELP,
    .examples = "  clpool sum-pool counts.npy -o binned.npy --kernel 4\n"
                "  clpool sum-pool signal.npy -o binned.npy --kernel 10 --dims 1\n",
    .operands = 1,
    .flags = {file_flags, sliding_flags, window_flags, sum_flags, device_flags},
    .run = run_sum,
};

const command lp_pool_command = {
    .name = "lp-pool",
    .summary = "Take the Lp norm of each window",
    .usage = "IN -o OUT --kernel N|HxW --power P [FLAGS]",
    .details = "The values must be floating-point.\n\n" AXES_HELP,
    .examples = "  clpool lp-pool x.npy -o y.npy --kernel 2 --power 2\n"
                "  clpool lp-pool x.npy -o y.npy --kernel 3 --power 1 --like onnx\n",
    .operands = 1,
    .flags = {file_flags, power_flags, sliding_flags, window_flags, lp_flags, device_flags},
    .run = run_lp,
};

const command adaptive_max_pool_command = {
    .name = "adaptive-max-pool",
    .summary = "Take maxima over windows fitted to an output size",
    .usage = "IN -o OUT --size N|HxW [--indices FILE] [FLAGS]",
    .details = AXES_HELP,
    .examples = "  clpool adaptive-max-pool x.npy -o y.npy --size 7x7 --indices i.npy\n",
    .operands = 1,
    .flags = {file_flags, size_flags, window_flags, MAXIMUM_FLAGS, device_flags},
    .run = run_adaptive_max,
};

const command adaptive_avg_pool_command = {
    .name = "adaptive-avg-pool",
    .summary = "Take averages over windows fitted to an output size",
    .usage = "IN -o OUT --size N|HxW [FLAGS]",
    .details = AXES_HELP,
    .examples = "  clpool adaptive-avg-pool photo.jpg -o thumbnail.png --size 120x160\n",
    .operands = 1,
    .flags = {file_flags, size_flags, window_flags, device_flags},
    .run = run_adaptive_avg,
};

const command global_max_pool_command = {
    .name = "global-max-pool",
    .summary = "Take the maximum of each whole plane",
    .usage = "IN -o OUT [--indices FILE] [FLAGS]",
    .details = "The pooled axes stay, with length 1.\n\n" AXES_HELP,
    .examples = "  clpool global-max-pool heatmaps.npy -o peaks.npy --indices where.npy\n",
    .operands = 1,
    .flags = {file_flags, window_flags, MAXIMUM_FLAGS, device_flags},
    .run = run_global_max,
};

const command global_avg_pool_command = {
    .name = "global-avg-pool",
    .summary = "Take the average of each whole plane",
    .usage = "IN -o OUT [FLAGS]",
    .details = "The pooled axes stay, with length 1.\n\n" AXES_HELP,
    .examples = "  clpool global-avg-pool features.npy -o means.npy\n"
                "  clpool global-avg-pool volumes.npy -o means.npy --dims 3\n",
    .operands = 1,
    .flags = {file_flags, window_flags, device_flags},
    .run = run_global_avg,
};
