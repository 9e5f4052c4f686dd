/* Usage: test_proof calls | variants [FAMILY]
 * The proof, under a driver that breaks one program at a time, refuses to build it, or allows it
 * only small groups. */
#include "driver.h"
#include "support/suite.h"
#include "trial.h"

#include <ftw.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PROGRAMS = 8,
    MOST_PAIRS = 512,
    NAME_SIZE = 1024
};

/* A program's name is its kernel's, then its build options. These two are starts of names. */
static const char *broken, *unbuildable;
static size_t group_limit, covered, largest_buffer;
static bool ignores_offsets, runs_nothing;
static char built[MOST_PROGRAMS][NAME_SIZE], reported[1024];
static int built_count, launches, records;

static void name_program(cl_kernel kernel, char name[NAME_SIZE]) {
    cl_program program;
    cl_device_id device;
    size_t used;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, NAME_SIZE, name, &used);
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), &device, NULL);
    name[used - 1] = ' ';
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, NAME_SIZE - used, name + used,
                          NULL);
}

static bool starts_with(const char *name, const char *start) {
    return start && strncmp(name, start, strlen(start)) == 0;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    if (starts_with(kernel_name, unbuildable)) {
        *errcode_ret = CL_BUILD_PROGRAM_FAILURE;
        return NULL;
    }
    cl_kernel kernel = REAL(clCreateKernel)(program, kernel_name, errcode_ret);
    if (kernel && built_count < MOST_PROGRAMS)
        name_program(kernel, built[built_count++]);
    return kernel;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    largest_buffer = size > largest_buffer ? size : largest_buffer;
    return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret) {
    cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, device, param_name, param_value_size,
                                                 param_value, param_value_size_ret);
    if (group_limit && param_value && param_name == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)param_value = group_limit;
    return code;
}

/* A broken program loses the later half of its groups. Some kernels' groups of one share out their
 * work by how many they are, so those are all lost. */
cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    char name[NAME_SIZE];
    size_t work[3];
    name_program(kernel, name);
    launches++;
    if (group_limit && *local_work_size > group_limit)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (runs_nothing) {
        size_t first = global_work_offset ? *global_work_offset : 0;
        ck_assert(first == 0 || first == covered);
        covered = first + *global_work_size;
    }
    memcpy(work, global_work_size, work_dim * sizeof *work);
    if (starts_with(name, broken))
        *work = *local_work_size == 1 &&
                        (starts_with(name, "conv_") || starts_with(name, "roi_planes") ||
                         starts_with(name, "loop_") || starts_with(name, "resample_"))
                    ? 0
                    : *work / *local_work_size / 2 * *local_work_size;
    if (*work == 0 || runs_nothing)
        return clEnqueueMarkerWithWaitList(command_queue, num_events_in_wait_list, event_wait_list,
                                           event);
    return REAL(clEnqueueNDRangeKernel)(
        command_queue, kernel, work_dim, ignores_offsets ? NULL : global_work_offset, work,
        local_work_size, num_events_in_wait_list, event_wait_list, event);
}

static char cache[64];
static clpool_runtime *runtime;

static void note(const clpool_profile *profile, void *user_data) {
    (void)user_data;
    records++;
    snprintf(reported, sizeof reported, "[%s] %s", profile->variant, profile->details);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

/* As a new process would. */
static void restart(clpool_options options) {
    clpool_runtime_destroy(runtime);
    options.cache_dir = cache;
    options.no_disk_cache = !*cache; /* saving a binary makes PoCL compile again */
    options.on_profile = note;
    ck_assert_ok(clpool_runtime_create(&options, &runtime));
    built_count = launches = records = 0;
}

static void forget(void) {
    clpool_runtime_destroy(runtime);
    runtime = NULL;
    broken = unbuildable = NULL;
    group_limit = largest_buffer = 0;
    ignores_offsets = runs_nothing = false;
    if (*cache)
        nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    *cache = '\0';
}

static void start_cold(void) {
    forget();
    snprintf(cache, sizeof cache, "/tmp/clpool-proof-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(cache));
    restart((clpool_options){0});
}

static struct { const char *operation, *variant; } pairs[MOST_PAIRS];

static clpool_status compile(const layer_case *row, const char *operation, const char *variant) {
    return compile_case(runtime, row, operation,
                        &(clpool_launch){.compile_only = true, .variant = variant});
}

/* These gradients have the programs of others, so they accumulate where their variant can. */
static clpool_status plan_pair(int pair, const layer_case *row) {
    const char *operation = pairs[pair].operation, *variant = pairs[pair].variant;
    clpool_launch adding = {.compile_only = true, .variant = variant, .accumulate = true};
    bool adds = strstr(operation, "double_backward") || strcmp(operation, "concat_backward") == 0;
    clpool_status status =
        adds ? compile_case(runtime, row, operation, &adding) : CLPOOL_UNSUPPORTED;
    return status == CLPOOL_UNSUPPORTED ? compile(row, operation, variant) : status;
}

START_TEST(each_broken_program_is_caught_and_remembered) {
    restart((clpool_options){.never_prove = true});
    layer_case row;
    size_t tried = 0;
    do {
        built_count = 0;
        ck_assert(find_case(FOR_GPU, pairs[_i].operation, pairs[_i].variant, tried++, &row));
    } while (plan_pair(_i, &row) != CLPOOL_OK);
    ck_assert_int_gt(built_count, 0);
    char programs[MOST_PROGRAMS + 1][NAME_SIZE];
    int count = built_count;
    memcpy(programs, built, sizeof built);
    if (strcmp(pairs[_i].variant, "clblast") == 0)
        snprintf(programs[count++], NAME_SIZE, "Xgemm");

    restart((clpool_options){0});
    ck_assert_ok(plan_pair(_i, &row));
    for (int i = 0; i < count; i++) {
        start_cold();
        broken = programs[i];
        for (int warm = 0; warm < 2; warm++, restart((clpool_options){0})) {
            clpool_status status = plan_pair(_i, &row);
            ck_assert_msg(
                status == CLPOOL_DRIVER_ERROR && strstr(clpool_last_error(), "wrong results"),
                "%s/%s on %s: missed %s", pairs[_i].operation, pairs[_i].variant, row.name, broken);
            ck_assert_int_eq(launches == 0, warm);
        }
    }
    broken = NULL;
}
END_TEST

static int list_pairs(const char *family) {
    int count = 0;
    const char *operation, *variant;
    for (size_t i = 0; (operation = clpool_operation_name(i)); i++)
        for (size_t j = 0; (variant = clpool_variant_name(operation, j)); j++)
            if (count < MOST_PAIRS &&
                (!family || strcmp(find_family(operation)->name, family) == 0) &&
                strcmp(variant, "direct") != 0) {
                pairs[count].operation = operation;
                pairs[count++].variant = variant;
            }
    return count;
}

enum {
    PLANES = 6,
    SIDE = 64,
    CELLS = PLANES * SIDE * SIDE
};

static const layer_case small_conv = {.kind = "conv",
                                      .shape = {2, 16, 14, 14},
                                      .window = {.rank = 2, .size = {3, 3}},
                                      .extra = "out=64",
                                      .has_bias = true};
static const clpool_window two_by_two = {.rank = 2, .size = {2, 2}};

/* Checks the answer, unless the call fails. */
static clpool_status pool(const char *variant) {
    static float in[CELLS], out[CELLS / 4];
    clpool_tensor x = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 3,
                                          (int64_t[]){PLANES, SIDE, SIDE}),
                  y;
    for (int i = 0; i < CELLS; i++)
        in[i] = (float)i;
    ck_assert_ok(clpool_describe_pooled(&two_by_two, &x, &y));
    ck_assert(!clpool_allocate(runtime, &x) && !clpool_allocate(runtime, &y));
    ck_assert_ok(clpool_upload(runtime, &x, in, NULL));
    clpool_status status =
        clpool_max_pool(runtime, &two_by_two, &x, &y, NULL, &(clpool_launch){.variant = variant});
    if (status == CLPOOL_OK) {
        ck_assert(!clpool_download(runtime, &y, out, NULL) && !clpool_finish(runtime));
        for (int i = 0; i < CELLS / 4; i++)
            ck_assert_float_eq(out[i],
                               in[(i / (SIDE / 2) * 2 + 1) * SIDE + i % (SIDE / 2) * 2 + 1]);
    }
    clpool_release(&x);
    clpool_release(&y);
    return status;
}

#define ck_assert_reported(text) ck_assert_msg(strstr(reported, text), "%s", reported)

START_TEST(a_sound_program_is_proved_once_and_unseen) {
    start_cold();
    ck_assert_ok(pool(NULL));
    ck_assert_reported("[gpu_rows]");
    ck_assert(launches > 1 && records == 1);
    clpool_cache_usage usage;
    ck_assert_ok(clpool_cache_info(cache, &usage));
    ck_assert_int_eq(usage.entries, 2); /* its program and general's, and not their verdicts */
    restart((clpool_options){0});
    ck_assert_ok(pool(NULL));
    ck_assert_int_eq(launches, 1);
}
END_TEST

START_TEST(a_wrong_program_is_passed_over) {
    start_cold();
    broken = "gpu_reduce_blocks";
    for (int warm = 0; warm < 2; warm++, restart((clpool_options){0})) {
        ck_assert_ok(pool(NULL));
        ck_assert_reported("gpu_rows: it gives wrong results on this driver");
        ck_assert_int_eq(launches == 1, warm);
        ck_assert_refused(pool("gpu_rows"), CLPOOL_DRIVER_ERROR, "wrong results");
    }
}
END_TEST

START_TEST(a_program_that_does_not_build_is_passed_over) {
    unbuildable = "gpu_";
    ck_assert_ok(pool(NULL));
    ck_assert_reported("[general]");
    ck_assert_reported("gpu_rows: the driver does not compile it");
    ck_assert_refused(pool("gpu_rows"), CLPOOL_BUILD_FAILED, "did not compile");
}
END_TEST

START_TEST(with_nothing_right_the_call_names_the_driver) {
    broken = "";
    ck_assert_refused(pool(NULL), CLPOOL_DRIVER_ERROR, clpool_runtime_device(runtime)->platform);
    ck_assert_int_eq(records, 0);
}
END_TEST

START_TEST(a_kernel_is_planned_again_for_smaller_groups) {
    static const size_t limits[] = {128, 48, 32, 7, 1};
    group_limit = limits[_i];
    ck_assert_ok(pool(NULL));
    ck_assert_reported(group_limit >= 32 ? "[gpu_rows]" : "[general]");
    ck_assert_ok(compile(&small_conv, "conv", "direct"));
    ck_assert_reported(group_limit >= 64 ? "[gpu_products]" : "[general]");
}
END_TEST

START_TEST(the_callers_events_do_not_hold_it_back) {
    cl_event gate = clCreateUserEvent(clpool_runtime_context(runtime), NULL);
    ck_assert(!clEnqueueBarrierWithWaitList(clpool_runtime_queue(runtime), 1, &gate, NULL));
    ck_assert_ok(compile(case_at(FOR_GPU, 0), "max_pool", NULL));
    ck_assert_int_gt(launches, 0);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
}
END_TEST

#define FLOATS(...)                                                                                \
    clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4, (int64_t[]){__VA_ARGS__})

static const clpool_launch compiling = {.compile_only = true};

START_TEST(a_call_whose_first_step_has_no_work_is_proved) {
    clpool_window window = {.rank = 2, .size = {3, 3}, .empty_rule = CLPOOL_EMPTY_ALLOW};
    clpool_tensor x = FLOATS(1, 2, 2, 2), y = FLOATS(1, 2, 0, 0);
    ck_assert_ok(
        clpool_max_pool_backward_from_values(runtime, &window, &x, &y, &y, &x, &compiling));
    ck_assert_ok(
        clpool_lp_pool_double_backward(runtime, &window, 2, &x, &y, &y, &x, NULL, &x, &compiling));
}
END_TEST

/* Narrow groups of adjacent channels take steps that the known answer, in planes, does not. */
START_TEST(a_step_that_the_known_answer_lacks_is_proved) {
    clpool_tensor x =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_LAST, 3, (int64_t[]){2, 18, 2});
    clpool_tensor mean =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 2, (int64_t[]){2, 2});
    ck_assert_ok(clpool_group_norm_backward(runtime, &(clpool_norm){.groups = 2}, &x, NULL, &mean,
                                            &mean, &x, &x, NULL, NULL, &compiling));
}
END_TEST

START_TEST(an_input_that_overlaps_itself_is_proved) {
    clpool_tensor x = FLOATS(1, 32, 1, 1024), y = FLOATS(1, 32, 1, 512);
    x.strides[1] = 1;
    ck_assert_ok(clpool_max_pool(runtime, &(clpool_window){.rank = 2, .size = {1, 2}}, &x, &y, NULL,
                                 &compiling));
    ck_assert_reported("[gpu_rows]");
}
END_TEST

START_TEST(a_call_too_large_for_any_device_has_a_small_sample) {
    clpool_window windows[] = {
        two_by_two, {.rank = 2, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {7, 7}}};
    clpool_tensor x = FLOATS(64, 64, 16384, 16384), y;
    ck_assert_ok(clpool_describe_pooled(&windows[_i], &x, &y));
    ck_assert_ok(clpool_max_pool(runtime, &windows[_i], &x, &y, NULL, &compiling));
    ck_assert_reported("[gpu_");
    ck_assert_uint_lt(largest_buffer, 1 << 28);
}
END_TEST

START_TEST(it_keeps_no_memory) {
    clpool_memory_usage usage;
    ck_assert_ok(compile(&small_conv, "conv", "gpu_products"));
    ck_assert_ok(clpool_memory_info(runtime, &usage));
    ck_assert(launches > 0 && usage.scratch_bytes == 0);
}
END_TEST

START_TEST(a_long_launch_is_cut_into_several) {
    clpool_tensor x = FLOATS(8, 512, 32, 32), w = FLOATS(512, 512, 9, 9),
                  y = FLOATS(8, 512, 24, 24);
    restart((clpool_options){.never_prove = true});
    runs_nothing = true;
    ck_assert(!clpool_allocate(runtime, &x) && !clpool_allocate(runtime, &w) &&
              !clpool_allocate(runtime, &y));
    ck_assert_ok(clpool_conv(runtime, &(clpool_window){.rank = 2}, 1, &x, &w, NULL, &y,
                             &(clpool_launch){.variant = "general"}));
    ck_assert_int_ge(launches, 11); /* 1e11 terms, at 2^26 for each of 132 units */
    ck_assert_int_le(launches, 13);
    ck_assert_uint_eq(covered, (size_t)clpool_tensor_elements(&y));
    clpool_release(&x);
    clpool_release(&w);
    clpool_release(&y);
}
END_TEST

/* Overlapping windows of 255 x 255 over 2^21 cells are 1e11 terms too. */
START_TEST(wide_windows_and_weight_gradients_are_cut_too) {
    clpool_window wide = {.rank = 2, .size = {255, 255}, .stride = {1, 1}};
    clpool_tensor x = _i < 2 ? FLOATS(1, 2, 1278, 1278) : FLOATS(8, 512, 64, 64);
    clpool_tensor y = _i < 2 ? FLOATS(1, 2, 1024, 1024) : FLOATS(8, 512, 56, 56);
    clpool_tensor w = FLOATS(512, 512, 9, 9);
    clpool_launch forced = {.variant = _i < 2 ? "gpu_spans" : "gpu_split"};
    restart((clpool_options){.never_prove = true});
    runs_nothing = true;
    ck_assert(!clpool_allocate(runtime, &x) && !clpool_allocate(runtime, &w) &&
              !clpool_allocate(runtime, &y));
    ck_assert_ok(_i == 0   ? clpool_avg_pool(runtime, &wide, &x, &y, &forced)
                 : _i == 1 ? clpool_avg_pool_backward(runtime, &wide, &y, &x, &forced)
                           : clpool_conv_weights_backward(runtime, &(clpool_window){.rank = 2}, 1,
                                                          &x, &y, &w, &forced));
    ck_assert_int_ge(launches, 4);
    ck_assert_int_le(launches, 32);
    clpool_release(&x);
    clpool_release(&w);
    clpool_release(&y);
}
END_TEST

START_TEST(a_driver_that_gets_cut_launches_wrong_is_caught) {
    ignores_offsets = true;
    ck_assert_refused(compile(&small_conv, "conv", "general"), CLPOOL_DRIVER_ERROR,
                      "wrong results");
}
END_TEST

START_TEST(an_option_overrules_the_variable) {
    setenv("CLPOOL_PROOF", _i % 2 ? "on" : "off", true);
    restart((clpool_options){.always_prove = _i == 2, .never_prove = _i == 3});
    ck_assert_ok(pool(NULL));
    ck_assert_int_eq(launches > 1, _i == 1 || _i == 2);
}
END_TEST

START_TEST(unclear_settings_are_refused) {
    clpool_runtime *none;
    ck_assert_refused(
        clpool_runtime_create(&(clpool_options){.always_prove = true, .never_prove = true}, &none),
        CLPOOL_INVALID_ARGUMENT, "both");
    setenv("CLPOOL_PROOF", "maybe", true);
    ck_assert_refused(clpool_runtime_create(NULL, &none), CLPOOL_INVALID_ARGUMENT, "\"maybe\"");
}
END_TEST

/* The device passes for a GPU, which is proved unasked. */
static void set_up(void) {
    unsetenv("CLPOOL_PROOF");
    restart((clpool_options){0});
}

int main(int argc, char **argv) {
    mallopt(M_PERTURB, 0x55); /* or a new buffer may hold an earlier one's right results */
    TCase *tests = tcase_create("proof");
    tcase_add_checked_fixture(tests, set_up, forget);
    if (argc > 1 && strcmp(argv[1], "variants") == 0) {
        tcase_add_loop_test(tests, each_broken_program_is_caught_and_remembered, 0,
                            list_pairs(argc > 2 ? argv[2] : NULL));
        return run_tests("proof", tests);
    }
    tcase_add_test(tests, a_sound_program_is_proved_once_and_unseen);
    tcase_add_test(tests, a_wrong_program_is_passed_over);
    tcase_add_test(tests, a_program_that_does_not_build_is_passed_over);
    tcase_add_test(tests, with_nothing_right_the_call_names_the_driver);
    tcase_add_loop_test(tests, a_kernel_is_planned_again_for_smaller_groups, 0, 5);
    tcase_add_test(tests, the_callers_events_do_not_hold_it_back);
    tcase_add_test(tests, a_call_whose_first_step_has_no_work_is_proved);
    tcase_add_test(tests, a_step_that_the_known_answer_lacks_is_proved);
    tcase_add_test(tests, an_input_that_overlaps_itself_is_proved);
    tcase_add_loop_test(tests, a_call_too_large_for_any_device_has_a_small_sample, 0, 2);
    tcase_add_test(tests, a_long_launch_is_cut_into_several);
    tcase_add_loop_test(tests, wide_windows_and_weight_gradients_are_cut_too, 0, 3);
    tcase_add_test(tests, a_driver_that_gets_cut_launches_wrong_is_caught);
    tcase_add_test(tests, it_keeps_no_memory);
    tcase_add_loop_test(tests, an_option_overrules_the_variable, 0, 4);
    tcase_add_test(tests, unclear_settings_are_refused);
    return run_tests("proof", tests);
}
