/* Fails each call of each part of the library in turn: test_faults_calls [slow]. */
#include "ledger.h"
#include "rounds.h"
#include "runtime/job.h"
#include "wrappers.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHANNELS = 20, /* as parts, more than one launch or a list on the stack takes */
    CELLS = 2 * CHANNELS * 4 * 4,
    ROWS = 56,      /* as parts, more steps than a schedule has room for at first */
    PARAMETERS = 3, /* have more tensors than the checks keep on the stack */
    ROOM_FOR_ONE = 64 << 10
};

static const clpool_window pointwise = {.rank = 2};
static const clpool_partition by_channel = {.axis = 1, .count = CHANNELS};
static clpool_tensor x, y, indices, w;
static float values[CELLS];
static char folder[] = "/tmp/clpool-test-XXXXXX", tuning_file[64];

static clpool_tensor input(clpool_dtype dtype, int64_t batch, int64_t side, const void *data) {
    clpool_tensor made = clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, 4,
                                             (int64_t[]){batch, CHANNELS, side, side});
    ck_assert_ok(clpool_allocate(host, &made));
    ck_assert_ok(clpool_upload(host, &made, data, NULL));
    return made;
}

static void make_inputs(void) {
    int64_t cells[CELLS];
    for (int i = 0; i < CELLS; i++) {
        values[i] = (float)(i * 37 % 101);
        cells[i] = i * 5 % 16;
    }
    open_rounds();
    x = input(CLPOOL_FLOAT32, 2, 4, values);
    y = input(CLPOOL_FLOAT32, 2, 2, values);
    indices = input(CLPOOL_INT64, 2, 2, cells);
    w = input(CLPOOL_FLOAT32, CHANNELS, 1, values);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(tuning_file, sizeof tuning_file, "%s/tuning.txt", folder);
}

/* Returns how many files of the folder match, and removes them. */
static size_t remove_files(const char *pattern) {
    char path[128];
    glob_t found = {0};
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    size_t count = glob(path, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

static void release_inputs(void) {
    remove_files("*");
    rmdir(folder);
    for (clpool_tensor **each = (clpool_tensor *[]){&x, &y, &indices, &w, NULL}; *each; each++)
        clpool_release(*each);
    close_rounds();
}

static clpool_tensor result_like(clpool_tensor model, int64_t offset) {
    model.buffer = results;
    model.offset = offset;
    return model;
}

/* Runtimes and buffers */

static clpool_runtime *made_runtime;
static clpool_tensor made_tensor;
static cl_command_queue other_queue;
static int records;

static void count_record(const clpool_profile *profile, void *user_data) {
    (void)profile, (void)user_data;
    records++;
}

static clpool_status list_devices(void) {
    size_t count;
    return clpool_list_devices(NULL, 0, &count);
}

static clpool_status list_unfit_devices(void) {
    size_t count;
    return clpool_list_unfit_devices(NULL, 0, &count);
}

static clpool_status create_runtime(void) {
    return clpool_runtime_create(&(clpool_options){.on_profile = count_record}, &made_runtime);
}

static clpool_status adopt_queue(void) {
    clpool_options options = {.queue = clpool_runtime_queue(host), .tuning_file = tuning_file};
    return clpool_runtime_create(&options, &made_runtime);
}

static void try_made_runtime(void) {
    ck_assert(latest_status ? !made_runtime : pools_correctly(made_runtime, 0));
    clpool_runtime_destroy(made_runtime);
}

static clpool_status allocate(void) {
    made_tensor = clpool_tensor_like(&x, x.dtype, NULL);
    return clpool_allocate(runtime, &made_tensor);
}

static clpool_status wrap(void) {
    made_tensor = clpool_tensor_like(&x, x.dtype, NULL);
    return clpool_wrap(runtime, &made_tensor, values);
}

static void release_made_tensor(void) {
    ck_assert((latest_status == CLPOOL_OK) == (made_tensor.buffer != NULL));
    clpool_release(&made_tensor);
}

/* One buffer is idle for a while, and one is still borrowed when the runtime is destroyed. */
static clpool_status borrow_and_give_back(void) {
    clpool_tensor first = made_tensor = clpool_tensor_like(&x, x.dtype, NULL);
    clpool_status status = clpool_borrow(runtime, &first, NULL);
    status = status ? status : clpool_give_back(runtime, &first);
    status = status ? status : clpool_memory_trim(runtime);
    return status ? status : clpool_borrow(runtime, &made_tensor, other_queue);
}

static void open_other_queue(void) {
    other_queue =
        clCreateCommandQueue(clpool_runtime_context(host), clpool_runtime_device(host)->id,
                             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
}

static void close_other_queue(void) {
    release_made_tensor();
    clFinish(other_queue);
    clReleaseCommandQueue(other_queue);
}

static void borrow_for_other_queue(void) {
    open_other_queue();
    made_tensor = clpool_tensor_like(&x, x.dtype, NULL);
    ck_assert_ok(clpool_borrow(runtime, &made_tensor, other_queue));
}

static clpool_status give_back(void) {
    return clpool_give_back(runtime, &made_tensor);
}

/* Without its marker, the buffer must not be kept. */
static void check_given_back(void) {
    clFinish(other_queue);
    clReleaseCommandQueue(other_queue);
    clpool_memory_usage before, after;
    ck_assert_ok(clpool_memory_info(runtime, &before));
    ck_assert(!latest_status && !made_tensor.buffer && before.borrowed_bytes == 0);
    ck_assert_ok(clpool_borrow(runtime, &made_tensor, NULL));
    ck_assert_ok(give_back());
    ck_assert_ok(clpool_memory_info(runtime, &after));
    ck_assert_int_eq(after.buffers_created - before.buffers_created, before.held_bytes == 0);
    ck_assert_ok(clpool_memory_trim(runtime));
}

static clpool_status upload(void) {
    clpool_tensor to = result_like(x, 0);
    return clpool_upload(runtime, &to, values, &launch);
}

static clpool_status download(void) {
    float copy[CELLS] = {0};
    clpool_status status = clpool_download(runtime, &x, copy, NULL);
    ck_assert(status || same_floats(copy, values, CELLS));
    return status;
}

/* Operations */

static clpool_status max_pool(void) {
    clpool_tensor pooled = result_like(y, 0), where = result_like(indices, CELLS);
    return clpool_max_pool(runtime, &job_window, &x, &pooled, &where, &launch);
}

/* From a part of a wrapped buffer, which takes the most queries to locate. */
static void wrap_part(void) {
    ck_assert_ok(wrap());
    cl_mem part = clCreateSubBuffer(made_tensor.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, sizeof values}, NULL);
    clpool_release(&made_tensor);
    made_tensor.buffer = part;
}

static void release_part(void) {
    ck_assert_ok(clpool_finish(runtime));
    clReleaseMemObject(made_tensor.buffer);
}

static clpool_status pool_in_two_steps(void) {
    clpool_tensor gx = result_like(x, 0);
    launch.queue = clpool_runtime_queue(host);
    return clpool_max_pool_backward_from_values(runtime, &job_window, &made_tensor, &y, &y, &gx,
                                                &launch);
}

static clpool_status pool_nothing(void) {
    clpool_tensor none = x, pooled = y;
    none.shape[0] = pooled.shape[0] = 0;
    return clpool_avg_pool(runtime, &job_window, &none, &pooled, &launch);
}

static clpool_status find_bad_index(void) {
    clpool_window per_sample = job_window;
    per_sample.index_format = CLPOOL_INDEX_SAMPLE;
    clpool_status status = clpool_check_indices(runtime, &per_sample, &x, &indices, &launch);
    ck_assert(status != CLPOOL_OK && !*launch.event);
    return status == CLPOOL_BAD_INDEX ? CLPOOL_OK : status;
}

static clpool_status convert_indices(void) {
    clpool_tensor converted = result_like(indices, 0);
    return clpool_convert_indices(runtime, &job_window, &x, &indices, CLPOOL_INDEX_SAMPLE,
                                  &converted, &launch);
}

static void cut(clpool_tensor whole, clpool_tensor *parts) {
    whole.shape[1] = 1;
    for (int i = 0; i < CHANNELS; i++, whole.offset += whole.strides[1])
        parts[i] = whole;
}

static clpool_status split(void) {
    clpool_tensor parts[CHANNELS];
    cut(result_like(x, 0), parts);
    return clpool_split(runtime, &by_channel, &x, parts, &launch);
}

static clpool_status concat(void) {
    clpool_tensor parts[CHANNELS], whole = result_like(x, 0);
    cut(x, parts);
    return clpool_concat(runtime, &by_channel, parts, &whole, &launch);
}

static clpool_status split_into_rows(void) {
    clpool_tensor parts[ROWS], whole = clpool_tensor_dense(x.buffer, x.dtype, CLPOOL_CHANNELS_FIRST,
                                                           2, (int64_t[]){ROWS, 4});
    for (int i = 0; i < ROWS; i++) {
        parts[i] = result_like(whole, 4 * i);
        parts[i].shape[0] = 1;
    }
    return clpool_split(runtime, &(clpool_partition){.count = ROWS}, &whole, parts, &launch);
}

static clpool_status convolve(const char *variant, int64_t offset, clpool_launch settings) {
    clpool_tensor convolved = result_like(x, offset);
    settings.variant = variant;
    return clpool_conv(runtime, &pointwise, 1, &x, &w, NULL, &convolved, &settings);
}

static clpool_status convolve_in_tiles(void) {
    return convolve("cpu_tiles", 0, launch);
}

static clpool_status convolve_with_clblast(void) {
    return convolve("clblast", 0, launch);
}

static clpool_status convolve_both_ways(void) {
    clpool_tensor ggy = result_like(x, 0), gx = result_like(x, CELLS);
    launch.variant = "cpu_tiles";
    return clpool_conv_weights_double_backward(runtime, &pointwise, 1, &x, &x, &w, &ggy, &gx,
                                               &launch);
}

static clpool_packed_weights packed;

static clpool_status convolve_with_packing(void) {
    launch.packed_weights = &packed;
    return convolve_in_tiles();
}

/* A failed call must not leave a half-made packing for the next. */
static void use_and_release_packing(void) {
    static float first[CELLS], second[CELLS];
    clpool_tensor with = result_like(x, CELLS), without = result_like(x, 2 * CELLS);
    ck_assert_ok(convolve("cpu_tiles", with.offset, (clpool_launch){.packed_weights = &packed}));
    ck_assert_ok(convolve("cpu_tiles", without.offset, (clpool_launch){0}));
    ck_assert_ok(clpool_download(host, &with, first, NULL));
    ck_assert_ok(clpool_download(host, &without, second, NULL));
    ck_assert(same_floats(first, second, CELLS));
    clpool_release_packed_weights(&packed);
}

/* Each product of the batch has its own two matrices, which repeat elements of x. */
static clpool_status multiply(int64_t terms) {
    clpool_tensor a = {x.buffer, x.dtype, 3, .shape = {2, 16, terms}, .strides = {16, 1, 0}};
    clpool_tensor b = {x.buffer, x.dtype, 3, .shape = {2, terms, 16}, .strides = {16, 0, 1}};
    clpool_tensor c = {results, x.dtype, 3, .shape = {2, 16, 16}, .strides = {256, 16, 1}};
    launch.variant = "general";
    return clpool_matmul(runtime, &a, &b, NULL, &c, &launch);
}

static clpool_status multiply_in_a_loop(void) {
    return multiply(3);
}

static clpool_status multiply_one_by_one(void) {
    return multiply(1024);
}

static clpool_status optimize_a_list(void) {
    clpool_tensor made[PARAMETERS][3];
    clpool_parameter parameters[PARAMETERS], updated[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++) {
        for (int j = 0; j < 3; j++)
            made[i][j] = result_like(y, (3 * i + j) * CELLS / 4);
        updated[i] = (clpool_parameter){made[i], .mean = made[i] + 1, made[i] + 2};
        parameters[i] = (clpool_parameter){&y, &y, &y, &y, .updated = &updated[i]};
    }
    clpool_optimizer adam = {.learning_rate = 0.5, .step = 1, .eps = 1};
    return clpool_adam(runtime, &adam, parameters, PARAMETERS, &launch);
}

static cl_event gate;

static void occupy_workspace(void) {
    cl_context context = clpool_runtime_context(host);
    other_queue = clCreateCommandQueue(context, clpool_runtime_device(host)->id, 0, NULL);
    gate = clCreateUserEvent(context, NULL);
    ck_assert_ok(
        convolve("cpu_tiles", CELLS,
                 (clpool_launch){.queue = other_queue, .wait_list = &gate, .wait_count = 1}));
    barriers_enqueued = 0;
}

static void free_workspace(void) {
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    clFinish(other_queue);
    clReleaseCommandQueue(other_queue);
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_msg(latest_status || barriers_enqueued, "two calls had the workspace at once");
}

/* Profiling, the cache, tuning and the checker */

static clpool_status pool_and_finish(void) {
    clpool_tensor pooled = result_like(y, 0);
    clpool_status status = clpool_max_pool(runtime, &job_window, &x, &pooled, NULL, NULL);
    status = status ? status : clpool_finish(runtime);
    return status ? status : pool_nothing();
}

static void forget_records(void) {
    records = 0;
}

static void check_records(void) {
    ck_assert_ok(clpool_finish(runtime));
    ck_assert(records == 1 || (latest_status && records == 0));
}

/* Whatever was saved must serve the next runtime. */
static void check_and_empty_cache(void) {
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_uint_eq(remove_files("*.clpool-partial"), 0);
    clpool_cache_usage usage;
    ck_assert_ok(clpool_cache_info(folder, &usage));
    if (usage.entries == 0)
        return;
    clpool_options options = {.queue = clpool_runtime_queue(host), .cache_dir = folder};
    ck_assert_ok(clpool_runtime_create(&options, &made_runtime));
    ck_assert(pools_correctly(made_runtime, 0));
    clpool_runtime_destroy(made_runtime);
    remove_files("*.clpool");
}

static void plant_entry(void) {
    char path[128];
    snprintf(path, sizeof path, "%s/%032d.clpool", folder, 0);
    fclose(fopen(path, "w"));
}

static clpool_status measure_and_clear_cache(void) {
    clpool_cache_usage usage;
    clpool_status status = clpool_cache_info(folder, &usage);
    ck_assert(status || usage.entries == 1);
    return status ? status : clpool_cache_clear(folder);
}

static void check_cleared(void) {
    ck_assert(remove_files("*.clpool") == 0 || latest_status);
}

static void ask_for_tuning(void) {
    static clpool_tuning found;
    found = (clpool_tuning){0};
    launch.tuning = &found;
}

static clpool_status convolve_as_tuned(void) {
    return convolve(NULL, 0, launch);
}

static clpool_status split_in_two(void) {
    clpool_tensor parts[] = {result_like(x, 0), result_like(x, CELLS / 2)};
    parts[0].shape[0] = parts[1].shape[0] = 1;
    return clpool_split(runtime, &(clpool_partition){.count = 2}, &x, parts, &launch);
}

static void tune(void) {
    ask_for_tuning();
    launch.event = NULL;
    ck_assert_ok(split_in_two());
}

static void write_tuning(void) {
    if (access(tuning_file, F_OK) == 0)
        return;
    clpool_runtime *own = runtime;
    ck_assert_ok(adopt_queue());
    runtime = made_runtime;
    tune();
    ck_assert_ok(clpool_tuning_save(runtime));
    clpool_runtime_destroy(runtime);
    runtime = own;
}

static void tune_again(void) {
    write_tuning();
    tune();
}

static clpool_status save_and_describe_tuning(void) {
    clpool_tuning_file file;
    clpool_status status = clpool_tuning_save(runtime);
    return status ? status : clpool_tuning_info(runtime, &file);
}

static void check_tuning_file(void) {
    clpool_tuning_file file;
    ck_assert_ok(clpool_tuning_info(runtime, &file));
    ck_assert(file.entries == 1 && file.unreadable_lines == 0);
    ck_assert_uint_eq(remove_files("*-new"), 0);
}

static clpool_status average(const clpool_layer_call *call) {
    return clpool_avg_pool(host, &job_window, call->x, call->y, NULL);
}

static clpool_status average_backward(const clpool_layer_call *call) {
    return clpool_avg_pool_backward(host, &job_window, call->gy, call->gx, NULL);
}

static clpool_status average_double_backward(const clpool_layer_call *call) {
    return clpool_avg_pool_double_backward(host, &job_window, call->ggx, call->ggy, NULL);
}

static clpool_status check_layer(void) {
    static clpool_check_report report;
    clpool_layer layer = {.inputs = &(clpool_layer_tensor){.description = x},
                          .outputs = &(clpool_layer_tensor){.description = y},
                          .input_count = 1,
                          .output_count = 1,
                          .forward = average,
                          .inference = average,
                          .backward = average_backward,
                          .double_backward = average_double_backward,
                          .piecewise_linear = true};
    clpool_check_options options = {.directions = 1, .exhaustive = true, .exhaustive_limit = 1};
    clpool_status status = clpool_check_layer(runtime, &layer, &options, &report);
    ck_assert(status || report.passed);
    return status;
}

#define RUN(function) .name = #function, .run = (function)
#define TUNE(function)                                                                             \
    .name = "tuned " #function, .run = (function), .set_up = ask_for_tuning, .writes = true,       \
    .repeats = 1, .keeps_runtime = true

static const scenario quick[] = {
    {RUN(list_devices)},
    {RUN(list_unfit_devices)},
    {RUN(create_runtime), .tear_down = try_made_runtime},
    {RUN(allocate), .tear_down = release_made_tensor},
    {RUN(wrap), .tear_down = release_made_tensor},
    {RUN(borrow_and_give_back), .set_up = open_other_queue, .tear_down = close_other_queue},
    {RUN(give_back), .set_up = borrow_for_other_queue, .tear_down = check_given_back,
     .does_without = "clEnqueueMarkerWithWaitList"},
    {RUN(upload), .writes = true},
    {RUN(download)},
    {RUN(max_pool), .writes = true},
    {RUN(pool_nothing)},
    {RUN(measure_and_clear_cache), .set_up = plant_entry, .tear_down = check_cleared},
};

static const scenario slow[] = {
    {RUN(adopt_queue), .set_up = write_tuning, .tear_down = try_made_runtime},
    {RUN(pool_in_two_steps), .set_up = wrap_part, .tear_down = release_part, .writes = true},
    {RUN(find_bad_index), .keeps_runtime = true},
    {RUN(convert_indices), .writes = true, .keeps_runtime = true},
    {RUN(split), .writes = true},
    {RUN(split_into_rows), .writes = true, .repeats = 1, .keeps_runtime = true},
    {RUN(concat), .writes = true, .repeats = 3},
    {RUN(convolve_in_tiles), .writes = true},
    {RUN(convolve_both_ways), .writes = true, .keeps_runtime = true},
    {RUN(convolve_with_clblast), .writes = true},
    {RUN(convolve_with_packing), .tear_down = use_and_release_packing, .writes = true,
     .keeps_runtime = true},
    {RUN(multiply_in_a_loop), .writes = true, .repeats = 1, .keeps_runtime = true},
    {RUN(multiply_one_by_one), .writes = true, .repeats = 2, .keeps_runtime = true},
    {RUN(optimize_a_list), .writes = true, .repeats = 2, .keeps_runtime = true},
    {"convolve while the workspace is in use",
     convolve_in_tiles,
     {.workspace_limit_bytes = ROOM_FOR_ONE},
     occupy_workspace,
     free_workspace,
     .writes = true,
     .keeps_runtime = true},
    {"profile",
     pool_and_finish,
     {.on_profile = count_record},
     forget_records,
     check_records,
     .writes = true},
    {"fill the cache",
     pool_and_finish,
     {.cache_dir = folder},
     .tear_down = check_and_empty_cache,
     .writes = true,
     .repeats = 1},
    {TUNE(max_pool)},
    {TUNE(split_in_two)},
    {TUNE(convolve_as_tuned)},
    {RUN(save_and_describe_tuning), .options = {.tuning_file = tuning_file}, .set_up = tune_again,
     .tear_down = check_tuning_file, .keeps_runtime = true},
    {RUN(check_layer), .repeats = 1, .keeps_runtime = true},
};

static const scenario *scenarios = quick;

START_TEST(a_fault_is_reported_or_harmless_and_leaks_nothing) {
    fail_each_call(&scenarios[_i / FAULT_KINDS], (fault_kind)(_i % FAULT_KINDS));
}
END_TEST

static void *list_on_thread(void *status) {
    *(clpool_status *)status = list_devices();
    return NULL;
}

START_TEST(a_small_thread_is_refused_if_no_other_can_be_started) {
    pthread_attr_t small;
    pthread_t thread;
    clpool_status status = CLPOOL_OK;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    start_schedule(FAULT_LASTING, 1);
    start_round();
    ck_assert_int_eq(pthread_create(&thread, &small, list_on_thread, &status), 0);
    pthread_join(thread, NULL);
    ck_assert_str_eq(end_round(), "pthread_create");
    ck_assert_int_eq(status, CLPOOL_OUT_OF_MEMORY);
    pthread_attr_destroy(&small);
}
END_TEST

START_TEST(the_ledger_sees_what_is_not_given_back) {
    int held = ledger_count();
    ck_assert_ok(create_runtime());
    ck_assert_int_gt(ledger_count(), held);
    runtime = made_runtime;
    ck_assert_ok(allocate());
    clpool_runtime_destroy(runtime);
    ck_assert_int_eq(ledger_count(), held + 1);
    ck_assert_str_eq(ledger_newest(), "clCreateBuffer");
    clpool_release(&made_tensor);
}
END_TEST

int main(int argc, char **argv) {
    int count = sizeof quick / sizeof *quick;
    if (argc > 1 && strcmp(argv[1], "slow") == 0) {
        scenarios = slow;
        count = sizeof slow / sizeof *slow;
    }
    TCase *tests = tcase_create("calls");
    tcase_add_unchecked_fixture(tests, make_inputs, release_inputs);
    tcase_add_test(tests, a_small_thread_is_refused_if_no_other_can_be_started);
    tcase_add_test(tests, the_ledger_sees_what_is_not_given_back);
    tcase_add_loop_test(tests, a_fault_is_reported_or_harmless_and_leaks_nothing, 0,
                        count * FAULT_KINDS);
    return run_tests("faults", tests);
}
